"""Signs that labels were copied and not judged."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from math import comb, exp, log

Rating = tuple[str, str, str, Hashable]
"""A trace, a cell, a coder and the label, which is None where it is missing."""


def replicated_keys(records: Iterable[tuple[str, float, Hashable]]) -> set[str]:
    """From each record's key, index and annotation: the keys whose annotations, in order of index, are another's."""
    sequences: dict[str, list[Hashable]] = defaultdict(list)
    for key, _, annotation in sorted(records, key=lambda record: record[1]):
        sequences[key].append(annotation)
    times = Counter(map(tuple, sequences.values()))
    return {key for key, sequence in sequences.items() if times[tuple(sequence)] > 1}


def collisions(ratings: Iterable[Rating]) -> dict[str, tuple[int, float]]:
    """For each trace: how many share its whole block of labels, and a bound on the chance of that without copying.

    A cell's pattern is what all the coders said of it, so coders who agree do not look like copies. A block's chance
    P is the product of its patterns' shares among the traces. Of n traces, some k share a block that is no likelier
    with a chance of at most C(n, k) P^(k - 1). A block with no mark is what sparsity gives, and has the chance 1.
    """
    said: dict[str, dict[str, set[tuple[str, Hashable]]]] = defaultdict(lambda: defaultdict(set))
    for trace, cell, coder, label in ratings:
        said[trace][cell].add((coder, label))
    blocks = {t: frozenset((cell, frozenset(labels)) for cell, labels in cells.items()) for t, cells in said.items()}
    sharing, n = Counter(blocks.values()), len(blocks)
    patterns = Counter(pattern for block in blocks.values() for pattern in block)
    found = {}
    for trace, block in blocks.items():
        k, has_mark = sharing[block], any(label for _, labels in block for _, label in labels)
        bound = log(comb(n, k)) + (k - 1) * sum(log(patterns[pattern] / n) for pattern in block)
        found[trace] = k, exp(min(bound, 0)) if has_mark else 1.0
    return found
