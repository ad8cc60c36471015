"""Every case of the shared reference values, which R computed, through the sentences."""

import json
from math import comb, log

import numpy as np
import pytest

from exante.stats.agreement import alpha_tally

CASES = 75


@pytest.fixture(scope="module")
def cases(shared):
    cases = json.loads((shared / "statistics" / "reference-values.json").read_text())
    for case in cases:
        if "csv" in case["input"]:
            case["input"]["csv"] = (shared / "statistics" / case["input"]["csv"]).read_bytes()
    return cases


def named(row, **fields):
    """The row, with some fields under the names that the cases use."""
    return row | {name: row[field] for name, field in fields.items()}


def only(options, *names):
    return {name: options[name] for name in names if name in options}


def coders(ratings):
    return {chr(ord("a") + coder): values for coder, values in enumerate(ratings)}


def samples(given):
    return {"a": given["x"], "b": given["y"]}


def tallied(sentences, method, table, **options):
    """Arms by outcomes. Two outcomes are true and false."""
    labels = [True, False] if len(table[0]) == 2 else range(len(table[0]))
    cells = [(arm, y, n) for arm, counts in zip("ab", table, strict=True) for y, n in zip(labels, counts, strict=True)]
    columns = dict(zip(("arm", "y", "times"), zip(*cells, strict=True), strict=True))
    steps = ['each row counts "times" times', 'the outcome "y"', 'the comparison of "a" with "b" in "arm"']
    return sentences.rows(method, columns, *steps, **options)[0]


def alpha(sentences, given, options):
    options = options | ({"order": ", ".join(options["order"])} if "order" in options else {})
    row = sentences.row("Krippendorff alpha", "ratings", coders(given["coders_by_units"]), **options)
    return named(row, alpha="estimate")


def alpha_in_given_draws(sentences, given, options):
    """No sentence names its draws, so these go through the sums that the bootstrap uses."""
    tally = alpha_tally(np.array(given["coders_by_units"], dtype=float).T, **options)
    times = np.array([[draw.count(cluster) for cluster in given["cluster"]] for draw in given["draws"]])
    return alpha(sentences, given, options) | {"replicates": tally.finish(times @ tally.counts).tolist()}


def alpha_bootstrap(sentences, given, options):
    ratings = given["coders_by_units"]
    rows = [(c, u, given["cluster"][u], y) for c, values in enumerate(ratings) for u, y in enumerate(values)]
    columns = dict(zip(("coder", "unit", "cluster", "y"), zip(*rows, strict=True), strict=True))
    steps = ['the outcome "y"', 'ratings of "unit" by "coder"']
    draws = f'{options["draws"]} bootstrap draws of "cluster" with seed 1'
    return sentences.rows("Krippendorff alpha", columns, *steps, draws, level=options["level"])[0]


def fleiss(sentences, given, options):
    row = sentences.row("Fleiss kappa", "ratings", coders(zip(*given["units_by_raters"], strict=True)))
    return named(row, kappa="estimate")


def cohen(sentences, given, options):
    order = ", ".join(map(str, options["categories"]))
    row = sentences.row("Cohen kappa", "ratings", given, weights=options["weights"], order=order)
    return named(row, kappa="estimate")


def rate(interval):
    def run(sentences, given, options):
        columns = {"y": [1, 0], "times": [given["successes"], given["n"] - given["successes"]]}
        steps = ['each row counts "times" times', 'the outcome "y"']
        return sentences.rows("rate", columns, *steps, interval=interval, **options)[0]

    return run


def newcombe(sentences, given, options):
    table = [[given[f"x{arm}"], given[f"n{arm}"] - given[f"x{arm}"]] for arm in (1, 2)]
    row = tallied(sentences, "Fisher exact test", table, alternative="two-sided", confidence=options["confidence"])
    return named(row, difference="estimate")


def mcnemar(sentences, given, options, *steps):
    discordant = [given["first_only"], given["second_only"]]
    columns = {"a": [1, 0, 1], "b": [0, 1, 1], "times": [*discordant, given.get("n", 100) - sum(discordant)]}
    design = ['each row counts "times" times', 'the outcome "a" and "b"']
    return sentences.rows("exact McNemar test", columns, *design, *steps, **options)[0]


def paired_bootstrap(sentences, given, options):
    draws = f"{options['draws']} bootstrap draws of the rows with seed 1"
    return named(mcnemar(sentences, given, {"alternative": "two-sided"}, draws), difference="estimate")


def power(sentences, given, options):
    chances = {"first_only": given["p_first_only"], "second_only": given["p_second_only"]}
    options = only(options, "alpha", "alternative") | chances
    return named(sentences.rows("exact McNemar power", {"x": [1]}, pairs=given["n"], **options)[0], power="estimate")


def adjust(sentences, given, options):
    assert options["family_size"] == len(given["p"])
    return {"adjusted": sentences.adjusted(given["p"], {"holm": "Holm", "bh": "Benjamini-Hochberg"}[options["method"]])}


def sign(sentences, given, options):
    return sentences.row("sign test", "one", {"a": given["differences"]}, alternative=options["alternative"])


def by_t(method, design):
    return lambda s, given, options: named(s.row(method, design, samples(given), **options), t="statistic")


def by_ranks(method, design):
    def run(sentences, given, options):
        stated = only(options, "alternative", "method") | {"continuity_correction": options["continuity"]}
        return sentences.row(method, design, samples(given), **stated)

    return run


def tost(sentences, given, options):
    design = {"paired": "pairs", "welch": "arms"}[options["design"]]
    return sentences.row("equivalence test", design, samples(given), lower=options["low"], upper=options["high"])


def correlation(method):
    def run(sentences, given, options):
        return named(sentences.row(method, "columns", samples(given), **only(options, "alternative")), r="estimate")

    return run


def quartiles(sentences, given, options):
    row = sentences.row("interquartile range", "one", {"a": given["x"]}, type=options["hyndman_fan_type"])
    return named(row, iqr="estimate")


def mediation(sentences, given, options):
    steps = ['the outcome "outcome"', "the predictors treatment + number(mediator)"]
    rows = sentences.rows("mediation", given, *steps, treatment="treatment", mediator="mediator")
    return {row["group"]["term"]: row["estimate"] for row in rows}


def binomial_mixed(sentences, given, options):
    stated = {"alternative": "two-sided", "quadrature_points": options["quadrature_points"]}
    if "csv" in given:
        data, constant = given["csv"], 0
        steps = ['the outcome "accepted"', "the predictors interface * model + repository", 'rows clustered by "task"']
        stated |= {"joint_test": "interface:model"} if "null_formula" in options else {}
    else:
        table = given["columns"]
        counts = list(zip(table["size"], table["incidence"], strict=True))
        # R's likelihood of counts exceeds that of true-or-false rows by this.
        constant = sum(log(comb(n, k)) for n, k in counts)
        columns = {"herd": table["herd"] * 2, "period": table["period"] * 2, "y": [1] * len(counts) + [0] * len(counts)}
        data = sentences.csv(columns | {"times": table["incidence"] + [n - k for n, k in counts]})
        steps = ['each row counts "times" times', 'the outcome "y"', "the predictors factor(period)"]
        steps.append('rows clustered by "herd"')
    result = sentences.workspace.result(data, *steps, *sentences.method("binomial mixed model", stated))
    rows = {row["group"]["term"].replace("=", "").replace("intercept", "(Intercept)"): row for row in result}
    joint, whole = rows.pop("joint test", None), rows["(Intercept)"]
    if whole["estimate"] is None:
        assert all(row["estimate"] is None and row["p"] is None and "separation" in row["reason"] for row in result)
        return whole
    return whole | {
        "fixed": {term: row["estimate"] for term, row in rows.items()},
        "se": {term: row["se"] for term, row in rows.items()},
        "loglik": whole["loglik"] + constant,
        "lrt": joint and {"chisq": joint["estimate"], "df": joint["df"], "p": joint["p"]},
    }


STATISTICS = {
    "krippendorff_alpha": alpha,
    "krippendorff_alpha_cluster_resamples": alpha_in_given_draws,
    "krippendorff_alpha_cluster_bootstrap": alpha_bootstrap,
    "fleiss_kappa": fleiss,
    "cohen_kappa": cohen,
    "fisher_exact": lambda s, given, options: tallied(s, "Fisher exact test", given["table"], **options),
    "wilson_interval": rate("Wilson"),
    "clopper_pearson_interval": rate("Clopper-Pearson"),
    "newcombe_difference": newcombe,
    "mcnemar_exact": mcnemar,
    "mcnemar_exact_power": power,
    "adjust_p": adjust,
    "sign_test": sign,
    "welch_t": by_t("Welch t test", "arms"),
    "paired_t": by_t("paired t test", "pairs"),
    "wilcoxon_signed_rank": by_ranks("Wilcoxon signed-rank test", "pairs"),
    "mann_whitney": by_ranks("Mann-Whitney test", "arms"),
    "tost": tost,
    "pearson": correlation("Pearson correlation"),
    "spearman": correlation("Spearman correlation"),
    "chi_square": lambda s, given, o: tallied(s, "chi-square test", given["table"], continuity_correction=o["yates"]),
    "quartiles": quartiles,
    "paired_bootstrap_risk_difference": paired_bootstrap,
    "mediation_linear": mediation,
    "binomial_glmm": binomial_mixed,
}
# Where these tests are undefined, the mean difference that they report still stands.
KEEP_THEIR_ESTIMATE = ("sign_test", "paired_t")


def is_close(found, expected, tolerance):
    if isinstance(expected, dict):
        return found.keys() == expected.keys() and all(is_close(found[k], v, tolerance) for k, v in expected.items())
    if isinstance(expected, list):
        return all(is_close(*pair, tolerance) for pair in zip(found, expected, strict=True))
    if found is None or expected is None:
        return found is expected
    return abs(found - expected) <= tolerance["abs"] + tolerance["rel"] * abs(expected)


def test_no_case_is_passed_over(cases):
    assert len(cases) == CASES
    assert {case["statistic"] for case in cases} == set(STATISTICS)


@pytest.mark.parametrize("index", range(CASES))
def test_a_case_is_matched(sentences, cases, index):
    case = cases[index]
    found = STATISTICS[case["statistic"]](sentences, case["input"], case["options"])
    if case["expected"] == "undefined":
        fields = ["p", "low", "high", *(() if case["statistic"] in KEEP_THEIR_ESTIMATE else ["estimate"])]
        assert [found.get(field) for field in fields] == [None] * len(fields), case["id"]
        assert found["reason"], case["id"]
        return
    for field, expected in case["expected"].items():
        assert is_close(found[field], expected, case["tolerance"]), (case["id"], field, found[field], expected)
