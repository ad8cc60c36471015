"""The independent recomputation: the study's figures again, from the files, with the standard library alone.

It shares no code with the plan or the instruments. It takes only the design's names from the plan, and counts each cue
without its regular expression.
"""

import json
import re
from collections import namedtuple
from fractions import Fraction
from functools import cache, partial
from itertools import product
from math import comb
from statistics import correlation

from exante import second_route

FOLDER = "fixtures/arm_identifiability"
SETS = {"TEMP": "d4", "MAIN": "revision"}
HALF = Fraction(1, 2)
CUES = {
    "words": lambda text: len(text.split()),
    "chars": lambda text: len("".join(text.split())),
    "paras": lambda text: sum(bool(line.strip()) for line in text.split("\n")),
    "sents": lambda text: sum(word[-1] in ".!?" for word in text.split()),
    "commas": lambda text: text.count(","),
}
LABEL = r"\W*(translator.?s notes?|notes?|word count|words|model|tokens|finish.reason)[*_]*:"

Text = namedtuple("Text", "text size intact")
Pair = namedtuple("Pair", "set cell triple cue delta")
Choice = namedtuple("Choice", "set triple juror sense treatment_wins")
Vote = namedtuple("Vote", "set cell triple cue delta juror sense treatment_wins")


def route(result, function):
    second_route(result=result)(function)


def files_in(folder):
    found = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix().lower(): file for file in found}


def text_of(file):
    try:
        text = file.read_text(encoding="utf-8-sig").strip() if file else ""
    except UnicodeError:
        return None
    return text if text and "\0" not in text else None


def json_of(file):
    """In lower case throughout."""
    return json.loads((text_of(file) or "").lower())


def has_finished(file):
    try:
        reply = json_of(file)
        (choice,) = [reply] if reply.get("finish_reason") else reply["choices"]
        return choice["finish_reason"].strip() in ("stop", "end_turn")
    except (ValueError, KeyError, TypeError, AttributeError):
        return False


@cache
def texts(root):
    """By triple and arm."""
    plan = (root / "features/arm_identifiability/2_evidence.feature").read_text(encoding="utf-8")
    rows = {row[1].strip(): row[2].split(",") for line in plan.split("\n") if len(row := line.split("|")) == 4}
    files, found = files_in(root / FOLDER / "runs"), {}
    for *parts, arm in product(rows["works"], rows["translators"], rows["reps"], ["d7", *SETS.values()]):
        triple = "/".join(map(str.strip, parts))
        file, reply = (files.get(f"{triple}/{arm}.{suffix}".lower()) for suffix in ("txt", "json"))
        text = text_of(file)
        found[triple, arm] = Text(text, file and file.stat().st_size, bool(text) and has_finished(reply))
    return found


def heading(text):
    first, *others = (line.rstrip(" \t") for line in text.split("\n"))
    is_title = len(first) <= 60 and first[-1] not in ".!?,;\u2026\u2014'\u2019\u201d\""
    return first if others and (first.startswith("#") or is_title) else ""


def trailer(text):
    tails = (text[index:] for index, character in enumerate(text) if character == "\n")
    return next((tail for tail in tails if re.match(LABEL, tail, re.IGNORECASE)), "")


def difference(treatment, baseline, cue):
    """None if the pair loses this cue."""
    count, headings = CUES[cue], [heading(treatment), heading(baseline)]
    if (not all(headings) and count("".join(headings))) or count(trailer(treatment)) != count(trailer(baseline)):
        return None
    return count(treatment) - count(baseline)


@cache
def pairs(root):
    """A row for each cue of each pair, after the exclusions."""
    found, stored = [], texts(root)
    for (triple, arm), name, cue in product(stored, SETS, CUES):
        treatment, baseline = stored[triple, arm], stored[triple, "d7"]
        if arm == SETS[name] and treatment.intact and baseline.intact:
            delta = difference(treatment.text, baseline.text, cue)
            found += [] if delta is None else [Pair(name, triple.rpartition("/")[0], triple, cue, delta)]
    return found


@cache
def choices(root):
    files, found = files_in(root / FOLDER / "runs"), []
    spelling = {triple.lower(): triple for triple, _ in texts(root)}
    key = {item.strip(): entry for item, entry in json_of(files["blinding-key.json"]).items()}
    for name in files:
        for record in json_of(files[name]) if re.fullmatch(r"jury/[^./][^/]*\.json", name) else ():
            shown = {field: str(value).strip() for field, value in key[str(record["item"]).strip()].items()}
            choice, which = record["choice"].strip(), "TEMP" if "d4" in (shown["a"], shown["b"]) else "MAIN"
            wins = HALF if choice == "tie" else int(shown[choice] != "d7")
            found.append(Choice(which, spelling[shown["triple"]], name[5:-5], str(record["sense"]).strip(), wins))
    return found


@cache
def votes(root):
    by_pair = {}
    for pair in pairs(root):
        by_pair.setdefault((pair.set, pair.triple), []).append(pair)
    return [Vote(*pair, *choice[2:]) for choice in choices(root) for pair in by_pair.get(choice[:2], ())]


def share(values):
    return float(Fraction(sum(values), len(values))) if values else None


def identifiability(rows):
    """The better of the two constant rules, each scored in its own right."""
    scores = [share([HALF if row.delta == 0 else int(row.delta * way > 0) for row in rows]) for way in (1, -1)]
    return max(scores) if rows else None


def preference(rows):
    return share([row.treatment_wins for row in rows])


def agreement(rows, way=-1):
    """Of the rule that picks the smaller or, with `way` at 1, the larger."""
    tied = [row.delta == 0 or row.treatment_wins == HALF for row in rows]
    hits = [int((row.delta * way > 0) == row.treatment_wins) for row in rows]
    return share([HALF if tie else hit for tie, hit in zip(tied, hits, strict=True)])


def with_sign(sign, rows):
    return [row for row in rows if (row.delta > 0) - (row.delta < 0) == sign]


def sign_test(rows):
    more, fewer = len(with_sign(1, rows)), len(with_sign(-1, rows))
    tail = Fraction(sum(comb(more + fewer, k) for k in range(min(more, fewer) + 1)), 2 ** (more + fewer))
    return {"estimate": share([row.delta for row in rows]), "p": float(min(1, 2 * tail)) if more + fewer else None}


def over(source, measure, *keys, **only):
    """A route to a measure of some rows. A group that none of them is in is still given, as the plan gives it."""

    def recomputed(root):
        groups = {} if keys else {(): []}
        for row in source(root):
            members = groups.setdefault(tuple(getattr(row, key) for key in keys), [])
            members += [row] if all(getattr(row, key) == value for key, value in only.items()) else []
        found = {group: measure(members) for group, members in groups.items()}
        return found if keys else found[()]

    return recomputed


def highest(root, *names):
    rates = [over(pairs, identifiability, set=name, cue=cue)(root) for name in names for cue in CUES]
    return max((rate for rate in rates if rate is not None), default=None)


def declare_set(name):
    words, signs = {"set": name, "cue": "words"}, {"pos": 1, "neg": -1, "tie": 0}
    route(f"A_{name}.A_by_cell", over(pairs, identifiability, "cell", **words))
    route(f"A_{name}.pairs_by_cell", over(pairs, len, "cell", **words))
    route(f"A_{name}.A", over(pairs, identifiability, **words))
    route(f"A_{name}.mean_delta", over(pairs, sign_test, **words))
    route(f"A2_{name}.A_by_cell", over(pairs, identifiability, "cue", "cell", set=name))
    route(f"A2_{name}.A", over(pairs, identifiability, "cue", set=name))
    for word, sign in signs.items():
        route(f"A_{name}.n_{word}", over(pairs, lambda rows, sign=sign: len(with_sign(sign, rows)), **words))
        route(f"A2_{name}.n_{word}", over(pairs, lambda rows, sign=sign: len(with_sign(sign, rows)), "cue", set=name))
    route(f"B_{name}.preference", over(choices, preference, "sense", set=name))
    route(f"Bp_{name}.smaller_by_juror", over(votes, agreement, "sense", "juror", **words))
    route(f"Bp_{name}.smaller_by_cell", over(votes, agreement, "sense", "cell", **words))
    route(f"Bp_{name}.smaller", over(votes, agreement, "sense", **words))
    route(f"Bp_{name}.larger", over(votes, partial(agreement, way=1), "sense", **words))
    route(f"Bp2_{name}.smaller_by_juror", over(votes, agreement, "cue", "sense", "juror", set=name))
    route(f"Bp2_{name}.smaller_by_juror_and_cell", over(votes, agreement, "cue", "sense", "juror", "cell", set=name))
    lengths = {"longer": 1, "shorter": -1, "tied": 0}
    for length, sign in lengths.items():
        route(
            f"D_{name}.{length}_pairs",
            over(votes, lambda rows, sign=sign: len({row.triple for row in with_sign(sign, rows)}), **words),
        )

    @second_route(result=f"A2_{name}.A_star")
    def maximum(root):
        return highest(root, name)

    @second_route(result=f"D_{name}.preference")
    def split(root):
        return {
            (length, sense): preference(with_sign(sign, rows))
            for (sense,), rows in over(votes, list, "sense", **words)(root).items()
            for length, sign in lengths.items()
            if with_sign(sign, rows)
        }


for name in SETS:
    declare_set(name)
route("J1.judgments", over(choices, len, "set"))
route("J1.jurors", over(choices, lambda rows: len({row.juror for row in rows}), "set"))
route("J1.senses", over(choices, lambda rows: len({row.sense for row in rows}), "set"))
route("P1.A_words", over(pairs, identifiability, set="TEMP", cue="words"))
route("P1.pairs", over(pairs, len, set="TEMP", cue="words"))
route("P2.A_chars", over(pairs, identifiability, set="MAIN", cue="chars"))
route("P2.pairs", over(pairs, len, set="MAIN", cue="chars"))
route("P5.rates", over(pairs, lambda rows: len({(row.set, row.cue) for row in rows})))


@second_route(result="P5.highest")
def highest_of_both(root):
    return highest(root, *SETS)


@second_route(result="G2.anomalies")
def anomalies(root):
    return sum(
        not stored.intact or bool(heading(stored.text) + trailer(stored.text)) for stored in texts(root).values()
    )


@second_route(result="G2.intact_triples")
def intact_triples(root):
    return len({triple for triple, _ in texts(root)} - {key[0] for key, text in texts(root).items() if not text.intact})


@second_route(result="G2.damaged")
def damaged(root):
    lost = [arm for (_, arm), stored in texts(root).items() if not stored.intact]
    return {arm: lost.count(arm) for _, arm in texts(root)}


@second_route(result="G2.byte_length")
def sizes(root):
    return {f"{triple}/{arm}.txt": stored.size for (triple, arm), stored in texts(root).items()}


@second_route(result="K1.counts")
def counts(root):
    return {
        (f"{triple}/{arm}.txt", cue): stored.text and count(stored.text)
        for (triple, arm), stored in texts(root).items()
        for cue, count in CUES.items()
    }


@second_route(result="C.r")
def constructed(root):
    deltas = [-5 * n for n in range(1, 13)]
    cases = {"one_tie": [1] * 5 + [0.5] + [1] * 6, "graded": [0.5 + n // 2 / 10 for n in range(12)]}
    return {"constant": None} | {case: correlation(deltas, preferences) for case, preferences in cases.items()}


def lead(root, version):
    return text_of(files_in(root / FOLDER / "lead")[f"t-kusamakura-{version}-v1.txt"])


@second_route(result="K2.draft")
def lead_draft(root):
    return {cue: count(lead(root, "r06")) for cue, count in CUES.items()}


@second_route(result="K2.revision")
def lead_revision(root):
    return {cue: count(lead(root, "r04")) for cue, count in CUES.items()}


@second_route(result="K2.delta")
def lead_differences(root):
    return {cue: difference(lead(root, "r04"), lead(root, "r06"), cue) for cue in CUES}


@second_route(result="P3.delta_words")
def lead_words(root):
    return lead_differences(root)["words"]
