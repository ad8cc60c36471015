# Writes methods_reference.json: simulated data, and R's answers for it. The tests read that file and never run R.
#
#   Rscript tests/stats/methods_reference.R tests/stats/methods_reference.json

packages <- c("coin", "effectsize", "epitools", "irr", "pROC", "jsonlite")
for (package in packages) suppressMessages(loadNamespace(package))
set.seed(1)

likert <- function(n, centre) pmin(pmax(round(rnorm(n, centre, 1.2)), 1), 5)
before <- round(rnorm(12, 10, 2), 3)
graded <- likert(30, 3)
regrade <- function(shift = 0) pmin(pmax(graded + round(rnorm(30, shift, 0.9)), 1), 5)
# Each table has two samples, a and b, or several coders' ratings.
tables <- list(
  arms = list(a = round(rnorm(8, 11, 3), 3), b = round(rnorm(6, 9, 1), 3)),
  large_arms = list(a = round(rnorm(55, 0.3), 5), b = round(rnorm(20), 5)),
  tied_arms = list(a = likert(24, 3.6), b = likert(31, 2.7)),
  tenths = list(a = c(0.1, 0.2, 0.3, 0.7, -0.3), b = c(0.3, 0, -0.4, -0.6, 0.1, -0.4)),
  pairs = list(a = round(before + rnorm(12, 0.7), 3), b = before),
  few_pairs = list(a = round(rnorm(9) + 1:9 / 2, 3), b = round(rnorm(9) + 1:9 / 2, 3)),
  tied_pairs = list(a = regrade(0.5), b = graded),
  rates = list(a = runif(40) < 0.6, b = runif(33) < 0.3),
  paired_rates = list(a = runif(36) < 0.6, b = runif(36) < 0.35),
  coders = list(a = regrade(), b = regrade(), c = regrade()),
  absent_coders = lapply(list(a = regrade(), b = regrade(), c = regrade()), function(x) replace(x, sample(30, 8), NA))
)

cases <- list()
# `fields` is evaluated with the call's value as `r`.
record <- function(method, table, design, options, call, fields) {
  call <- do.call(bquote, list(substitute(call), parent.frame()))
  data <- tables[[table]]
  expected <- eval(substitute(fields), c(data, list(r = suppressWarnings(eval(call, data)))), parent.frame())
  cases[[length(cases) + 1]] <<- list(
    method = method, table = table, design = design, options = options, call = gsub(" +", " ", deparse1(call)),
    expected = lapply(expected, function(value) as.numeric(value))
  )
}
bounds <- function(r) list(low = r$conf.int[1], high = r$conf.int[2])
# An interval is two-sided whatever the alternative, so R's is comparable only for a two-sided test.
tested <- function(r, estimate, ...) {
  c(list(estimate = estimate, p = r$p.value, ...), if (r$alternative == "two.sided" && length(r$conf.int)) bounds(r))
}
by_t <- function(r, estimate) tested(r, estimate, statistic = r$statistic, df = r$parameter, se = r$stderr)
counts <- function(a, b) rbind(c(sum(a), sum(!a)), c(sum(b), sum(!b)))
# In thousandths, so that sums are whole and tied arrangements are exactly tied.
shuffles <- function(a, b) c(sum(round(1000 * a)), combn(round(1000 * c(a, b)), length(a), sum))
flips <- function(d) c(sum(round(1000 * d)), as.matrix(expand.grid(rep(list(c(-1, 1)), length(d)))) %*% round(1000 * d))
tail_of <- function(sums, side) {
  tails <- c(greater = mean(sums[-1] >= sums[1]), less = mean(sums[-1] <= sums[1]))
  if (side == "two.sided") min(1, 2 * tails) else tails[[side]]
}

for (side in c("two.sided", "greater", "less")) {
  o <- list(alternative = sub(".", "-", side, fixed = TRUE))
  record("binomial test", "rates", "one", c(o, null = 0.4), binom.test(sum(a), length(a), 0.4, .(side)), tested(r, mean(a)))
  record("Fisher exact test", "rates", "arms", o, fisher.test(counts(a, b), alternative = .(side)), list(p = r$p.value))
  record(
    "exact McNemar test", "paired_rates", "pairs", o, binom.test(sum(a & !b), sum(a != b), alternative = .(side)),
    list(estimate = mean(a - b), p = r$p.value)
  )
  record("one-sample t test", "arms", "one", c(o, null = 9), t.test(a, mu = 9, alternative = .(side)), by_t(r, mean(a)))
  record("Welch t test", "arms", "arms", o, t.test(a, b, .(side)), by_t(r, mean(a) - mean(b)))
  record(
    "Student t test", "arms", "arms", c(o, confidence = 0.9), t.test(a, b, .(side), var.equal = TRUE, conf.level = 0.9),
    by_t(r, mean(a) - mean(b))
  )
  record("paired t test", "pairs", "pairs", o, t.test(a, b, .(side), paired = TRUE), by_t(r, mean(a - b)))
  record(
    "sign test", "tied_pairs", "pairs", o, binom.test(sum(a > b), sum(a != b), alternative = .(side)),
    list(p = r$p.value, positive = sum(a > b), ties = sum(a == b))
  )
  for (table in c("pairs", "tied_pairs")) record(
    "Wilcoxon signed-rank test", table, "pairs", o, wilcox.test(a, b, .(side), paired = TRUE),
    tested(r, mean(a - b), statistic = r$statistic)
  )
  for (table in c("arms", "tied_arms", "large_arms")) record(
    "Mann-Whitney test", table, "arms", o, wilcox.test(a, b, .(side)), tested(r, mean(a) - mean(b), statistic = r$statistic)
  )
  for (table in c("arms", "tenths")) record(
    "permutation test", table, "arms", c(o, seed = 1), tail_of(shuffles(a, b), .(side)),
    list(estimate = mean(a) - mean(b), p = r, p_error = 0)
  )
  record("permutation test", "pairs", "pairs", c(o, seed = 1), tail_of(flips(a - b), .(side)), list(estimate = mean(a - b), p = r))
  record("Pearson correlation", "few_pairs", "columns", o, cor.test(a, b, .(side)), tested(r, r$estimate))
  record("Spearman correlation", "few_pairs", "columns", o, cor.test(a, b, .(side), "spearman"), tested(r, r$estimate))
  for (table in c("pairs", "tied_pairs")) record(
    "Spearman correlation", table, "pairs", o, cor.test(a, b, .(side), "spearman", exact = FALSE), tested(r, r$estimate)
  )
}

two_sided <- list(alternative = "two-sided")
plain <- c(two_sided, method = "normal", continuity_correction = "no")
record("Mann-Whitney test", "arms", "arms", plain, wilcox.test(a, b, exact = FALSE, correct = FALSE), list(p = r$p.value))
record(
  "Wilcoxon signed-rank test", "pairs", "columns", plain, wilcox.test(a - b, exact = FALSE, correct = FALSE),
  list(p = r$p.value)
)
record("Wilcoxon signed-rank test", "large_arms", "one", two_sided, wilcox.test(a), list(p = r$p.value))
record(
  "permutation test", "arms", "arms", list(alternative = "greater", seed = 1),
  coin::pvalue(coin::oneway_test(c(a, b) ~ factor(rep(1:2, c(8, 6))), alternative = "greater", distribution = "exact")),
  list(p = r)
)

record("rate", "rates", "one", NULL, prop.test(sum(a), length(a), correct = FALSE), c(estimate = mean(a), bounds(r)))
record("mean", "arms", "one", list(confidence = 0.99), t.test(a, conf.level = 0.99), c(estimate = mean(a), se = r$stderr, bounds(r)))
for (table in c("arms", "few_pairs")) record("median", table, "one", NULL, median(a), list(estimate = r))
for (type in 4:9) record(
  "interquartile range", "few_pairs", "one", list(type = type), quantile(a, 1:3 / 4, type = .(type)),
  list(estimate = r[3] - r[1], q1 = r[1], median = r[2], q3 = r[3])
)
for (table in c("arms", "large_arms", "tied_arms")) {
  record("Shapiro-Wilk test", table, "one", NULL, shapiro.test(a), list(estimate = r$statistic, p = r$p.value))
}

for (design in c("arms", "pairs")) {
  paired <- design == "pairs"
  record(
    "equivalence test", design, design, list(lower = -1, upper = 4),
    list(
      t.test(a, b, "greater", -1, .(paired))$p.value, t.test(a, b, "less", 4, .(paired))$p.value,
      t.test(a, b, paired = .(paired), conf.level = 0.9)
    ),
    c(p_lower = r[[1]], p_upper = r[[2]], p = max(r[[1]], r[[2]]), bounds(r[[3]]))
  )
  record(
    "non-inferiority test", design, design, list(margin = 0.5, better = "higher"), t.test(a, b, "greater", -0.5, .(paired)),
    by_t(r, mean(a) - mean(b))
  )
  record(
    "non-inferiority test", design, design, list(margin = 2, better = "lower"), t.test(a, b, "less", 2, .(paired)),
    by_t(r, mean(a) - mean(b))
  )
  for (adjust in c(FALSE, TRUE)) record(
    "Cohen d", design, design, list(hedges_correction = if (adjust) "yes" else "no"),
    effectsize::cohens_d(a, b, paired = .(paired), adjust = .(adjust), verbose = FALSE),
    list(estimate = r[[1]], low = r$CI_low, high = r$CI_high)
  )
  for (level in c(0.8, 0.95)) {
    record(
      "Hodges-Lehmann shift", design, design, list(confidence = level),
      wilcox.test(a, b, paired = .(paired), conf.int = TRUE, conf.level = .(level)), c(estimate = r$estimate[[1]], bounds(r))
    )
    # Outside the exact case R's estimate is any root of a step function, so the median is taken as defined.
    for (table in if (paired) "tied_pairs" else c("tied_arms", "large_arms")) record(
      "Hodges-Lehmann shift", table, design, list(confidence = level),
      wilcox.test(a, b, paired = .(paired), conf.int = TRUE, conf.level = .(level), tol.root = 1e-12),
      {
        sums <- if (paired) outer((a - b)[a != b], (a - b)[a != b], "+") / 2
        c(estimate = median(if (paired) sums[!lower.tri(sums)] else outer(a, b, "-")), bounds(r))
      }
    )
  }
}

three <- function(r) list(estimate = r[[1]], low = r[[2]], high = r[[3]])
record("Cohen h", "rates", "arms", NULL, effectsize::cohens_h(t(counts(a, b))), three(r[-2]))
record("odds ratio", "rates", "arms", list(estimator = "sample"), epitools::oddsratio.wald(counts(a, b)), three(r$measure[2, ]))
record(
  "odds ratio", "rates", "arms", list(estimator = "conditional"), fisher.test(counts(a, b)),
  c(estimate = r$estimate[[1]], bounds(r))
)
record("risk ratio", "rates", "arms", NULL, epitools::riskratio.wald(counts(a, b), rev = "both"), three(r$measure[2, ]))
for (table in c("large_arms", "tied_arms", "tenths")) record(
  "AUROC", table, "arms", NULL, pROC::ci.auc(pROC::roc(cases = a, controls = b, direction = "<"), method = "delong"),
  three(r[c(2, 1, 3)])
)

chi <- function(r, estimate) {
  list(estimate = estimate, statistic = r$statistic, df = r$parameter, p = r$p.value, least_expected = min(r$expected))
}
cramer <- function(...) effectsize::cramers_v(..., adjust = FALSE, ci = NULL)[[1]]
for (yates in c(TRUE, FALSE)) record(
  "chi-square test", "rates", "arms", list(continuity_correction = if (yates) "yes" else "no"),
  chisq.test(counts(a, b), correct = .(yates)), chi(r, mean(a) - mean(b))
)
record("chi-square test", "tied_arms", "arms", NULL, chisq.test(rep(1:2, c(24, 31)), c(a, b)), chi(r, cramer(r$observed)))
for (table in c("tied_pairs", "paired_rates")) {
  record("chi-square test", table, "columns", NULL, chisq.test(a, b), chi(r, cramer(r$observed)))
}

# The empty unit avoids a fault of kripp.alpha on complete data.
for (table in c("coders", "absent_coders")) for (level in c("nominal", "ordinal", "interval", "ratio")) record(
  "Krippendorff alpha", table, "ratings", list(level = level), irr::kripp.alpha(cbind(rbind(a, b, c), NA), .(level)),
  list(estimate = r$value)
)
record("Fleiss kappa", "coders", "ratings", NULL, irr::kappam.fleiss(cbind(a, b, c)), list(estimate = r$value))
record("Fleiss kappa", "tied_pairs", "columns", NULL, irr::kappam.fleiss(cbind(a, b)), list(estimate = r$value))
weights <- c(none = "unweighted", linear = "equal", quadratic = "squared")
for (name in names(weights)) record(
  "Cohen kappa", "tied_pairs", "ratings", list(weights = name, order = "1, 2, 3, 4, 5"),
  irr::kappa2(cbind(a, b), .(weights[[name]])), list(estimate = r$value, agreement = mean(a == b))
)

p <- c(0.004, 0.3, NA, 0.02, 0.011, 0.02)
methods <- c(Holm = "holm", Bonferroni = "bonferroni", "Benjamini-Hochberg" = "BH")
family <- list(
  p = p, call = "p.adjust(p, method, n = length(p))",
  adjusted = lapply(methods, function(method) p.adjust(p, method, n = length(p)))
)

json <- function(value) jsonlite::toJSON(value, auto_unbox = TRUE, digits = I(12), null = "null", na = "null")
versions <- c(R = as.character(getRversion()), sapply(packages, function(name) as.character(packageVersion(name))))
writeLines(c(
  '{"about": "Simulated data and the answers of R, written by methods_reference.R.",',
  paste0('"versions": ', json(as.list(versions)), ","),
  paste0('"tables": ', json(tables), ","),
  paste0('"family": ', json(family), ","),
  '"cases": [', paste(sapply(cases, json), collapse = ",\n"), "]}"
), commandArgs(trailingOnly = TRUE)[1])
