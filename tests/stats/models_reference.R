# Writes models_reference.json: simulated data, and R's answers for it. The tests read that file and never run R.
#
#   Rscript tests/stats/models_reference.R tests/stats/models_reference.json

packages <- c("lme4", "lmerTest", "sandwich", "lmtest", "car", "jsonlite")
for (package in packages) suppressMessages(library(package, character.only = TRUE))
set.seed(1)

simulate_rows <- function(sizes, spread) {
  cluster <- rep(seq_along(sizes), sizes)
  n <- length(cluster)
  arm <- sample(c("a", "b", "c"), n, replace = TRUE, prob = c(0.45, 0.3, 0.25))
  site <- ifelse(cluster %% 3 == 0, "y", "x")
  age <- round(runif(n, 20, 60))
  shift <- rnorm(length(sizes), sd = spread)[cluster]
  effort <- round(0.8 * (site == "y") + rnorm(n), 2)
  signal <- 0.7 * (arm == "b") - 0.4 * (arm == "c") * (site == "y") + 0.02 * (age - 40) + 0.3 * effort + shift
  score <- round(signal + rnorm(n, sd = 1 + (arm == "c")), 2)
  data.frame(cluster, arm, site, age, effort, score, passed = runif(n) < plogis(signal))
}
tables <- list(unbalanced = simulate_rows(c(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 15, 16), 1.2))
# Dealing the rows out in order of outcome makes the clusters more alike than chance would.
tables$alike <- simulate_rows(rep(16, 6), 0)
tables$alike$cluster <- (rank(tables$alike$score + 100 * tables$alike$passed, ties.method = "first") - 1) %% 6

ours <- function(names) gsub("(arm|site)([a-z])", "\\1=\\2", sub("(Intercept)", "intercept", names, fixed = TRUE))
combinations <- function(names) {
  weights <- rbind(diag(length(names)), 0.5 * (names == "armb") - (names == "armc"))
  rownames(weights) <- c(ours(names), "contrast")
  weights
}
by_row <- function(frame) lapply(split(frame, factor(rownames(frame), rownames(frame))), as.list)

wald <- function(beta, covariance, df = Inf) {
  weights <- combinations(names(beta))
  estimate <- drop(weights %*% beta)
  covariance <- weights %*% as.matrix(covariance) %*% t(weights)
  test <- coeftest(list(coefficients = estimate), covariance, df = df)
  bounds <- confint(test)
  by_row(data.frame(estimate, se = test[, 2], p = test[, 4], low = bounds[, 1], high = bounds[, 2]))
}
joint <- function(statistic, df, p) list("joint test" = list(estimate = statistic, df = df, p = p))
wald_joint <- function(fit, covariance, df, test) {
  tested <- grep(":", names(coef(fit)), value = TRUE)
  statistic <- linearHypothesis(fit, tested, vcov. = covariance, test = test)[2, test]
  q <- length(tested)
  joint(statistic, q, if (test == "F") pf(statistic, q, df, lower.tail = FALSE) else pchisq(statistic, q, lower.tail = FALSE))
}
ratio_joint <- function(full, null) {
  table <- lrtest(null, full)
  joint(table$Chisq[2], table$Df[2], table$`Pr(>Chisq)`[2])
}
satterthwaite <- function(fit) {
  weights <- combinations(names(fixef(fit)))
  table <- contest(fit, weights, joint = FALSE)
  by_row(data.frame(
    estimate = table$Estimate, se = table$`Std. Error`, df = table$df, p = table$`Pr(>|t|)`,
    low = table$lower, high = table$upper, row.names = rownames(weights)
  ))
}
whole_fit <- function(fit) {
  list(random_sd = attr(VarCorr(fit)$cluster, "stddev")[[1]], singular = isSingular(fit), loglik = c(logLik(fit)))
}

cases <- list()
record <- function(method, table, terms, options, call, rows, fit = NULL) {
  call <- gsub(" +", " ", paste(vapply(c(call), deparse1, ""), collapse = "; "))
  cases[[length(cases) + 1]] <<- list(
    method = method, table = table, terms = terms, options = options, call = call, rows = rows, fit = fit
  )
}
terms <- "arm * site + number(age)"
asked <- list(contrast = '0.5 * "arm=b" - "arm=c"', joint_test = "arm:site")

d <- tables$unbalanced
fits <- list(
  linear_model = quote(lm(score ~ arm * site + age, d)),
  logistic_model = quote(glm(passed ~ arm * site + age, binomial, d, epsilon = 1e-15))
)
for (method in names(fits)) for (errors in c("classical", "HC0", "HC1", "HC2", "HC3", "clustered")) {
  fit <- eval(fits[[method]])
  linear <- method == "linear_model"
  call <- switch(errors,
    classical = quote(vcov(fit)),
    clustered = quote(vcovCL(fit, cluster = d$cluster, type = "HC1")),
    bquote(vcovHC(fit, type = .(errors)))
  )
  df <- if (errors == "clustered") length(unique(d$cluster)) - 1 else if (linear) df.residual(fit) else Inf
  test <- if (!linear && errors == "classical") {
    ratio_joint(fit, update(fit, . ~ . - arm:site))
  } else {
    wald_joint(fit, eval(call), df, if (is.finite(df)) "F" else "Chisq")
  }
  whole <- if (linear) list(r_squared = summary(fit)$r.squared) else list(loglik = c(logLik(fit)))
  rows <- c(wald(coef(fit), eval(call), df), test)
  record(method, "unbalanced", terms, c(asked, errors = errors), c(fits[[method]], call), rows, whole)
}

eta_bound <- function(f, df, residual, below) {
  excess <- function(ncp) pf(f, df, residual, ncp) - below
  ncp <- if (excess(0) <= 0) 0 else uniroot(excess, c(0, 500), tol = 1e-12)$root
  ncp / (ncp + df + residual + 1)
}
for (type in 2:3) for (right in c("arm * site + age", "arm * site * age")) {
  call <- bquote(Anova(
    lm(.(str2lang(paste("score ~", right))), d, contrasts = list(arm = contr.sum, site = contr.sum)),
    type = .(type)
  ))
  table <- eval(call)
  error <- table["Residuals", ]
  table <- table[!rownames(table) %in% c("(Intercept)", "Residuals"), ]
  estimate <- table$`Sum Sq` / (table$`Sum Sq` + error$`Sum Sq`)
  high <- mapply(eta_bound, table$`F value`, table$Df, error$Df, 0.025)
  rows <- data.frame(
    estimate, statistic = table$`F value`, df = table$Df, df_residual = error$Df, p = table$`Pr(>F)`,
    low = mapply(eta_bound, table$`F value`, table$Df, error$Df, 0.975), high = ifelse(high == 0, NA, high),
    row.names = rownames(table)
  )
  record("anova", "unbalanced", sub("age", "number(age)", right), list(type = type), call, by_row(rows))
}

for (table in names(tables)) {
  d <- tables[[table]]
  for (estimation in c("REML", "ML")) {
    call <- bquote(lmer(
      score ~ arm * site + age + (1 | cluster), d,
      REML = .(estimation == "REML"), control = lmerControl("bobyqa", optCtrl = list(rhoend = 1e-8))
    ))
    fit <- eval(call)
    test <- ratio_joint(update(fit, REML = FALSE), update(fit, . ~ . - arm:site, REML = FALSE))
    whole <- c(whole_fit(fit), residual_sd = sigma(fit))
    record("linear_mixed_model", table, terms, c(asked, estimation = estimation), call, c(satterthwaite(fit), test), whole)
  }
  for (points in c(1, 9)) {
    call <- bquote(glmer(
      passed ~ arm * site + effort + (1 | cluster), d, binomial,
      nAGQ = .(points), control = glmerControl("bobyqa", tolPwrss = 1e-13, optCtrl = list(rhoend = 1e-8))
    ))
    fit <- eval(call)
    rows <- c(wald(fixef(fit), vcov(fit)), ratio_joint(fit, update(fit, . ~ . - arm:site)))
    options <- c(asked, quadrature_points = points)
    record("binomial_mixed_model", table, "arm * site + number(effort)", options, call, rows, whole_fit(fit))
  }
}

d <- tables$unbalanced
calls <- expression(lm(effort ~ site + arm + age, d), lm(score ~ effort + site + arm + age, d), lm(score ~ site + arm + age, d))
beta <- lapply(calls, function(call) coef(eval(call)))
effects <- c(indirect = beta[[1]][["sitey"]] * beta[[2]][["effort"]], direct = beta[[2]][["sitey"]], total = beta[[3]][["sitey"]])
record(
  "mediation", "unbalanced", "number(effort) + site + arm + number(age)", list(treatment = "site", mediator = "effort"),
  calls, lapply(effects, function(effect) list(estimate = effect))
)

json <- function(value) toJSON(value, dataframe = "columns", auto_unbox = TRUE, digits = I(11), null = "null", na = "null")
versions <- c(R = as.character(getRversion()), sapply(packages, function(name) as.character(packageVersion(name))))
writeLines(c(
  '{"about": "Simulated data and the answers of R, written by models_reference.R.",',
  paste0('"versions": ', json(as.list(versions)), ","),
  paste0('"tables": ', json(tables), ","),
  '"cases": [', paste(sapply(cases, json), collapse = ",\n"), "]}"
), commandArgs(trailingOnly = TRUE)[1])
