"""The linear model with a random intercept, whose likelihood and its derivatives have closed forms.

The likelihood is profiled down to one parameter, the ratio of the random variance to the residual variance, as in
Bates, Maechler, Bolker and Walker (2015), Journal of Statistical Software 67(1).
"""

from collections.abc import Callable
from itertools import pairwise
from math import log, pi, sqrt

import numpy as np
import scipy

from exante.stats.models.design import NEGLIGIBLE, Design, UndefinedError, triangle
from exante.stats.models.inference import Fit
from exante.stats.models.least_squares import project
from exante.stats.result import Numbers

SINGULAR = 1e-4
"""A random SD under this many residual SDs, or under this many log-odds, is 0. lme4's isSingular uses the same."""


def check_clusters(design: Design, q: Numbers) -> None:
    """Refuse clusters whose variance the data cannot show."""
    sizes = np.bincount(design.clusters)
    if len(sizes) < 2:
        raise UndefinedError("there is only one cluster")
    if sizes.max() < 2:
        raise UndefinedError("every cluster has one row, so clusters cannot be told from rows")
    if ((design.totals(q) ** 2).sum(axis=1) / sizes > 1 - 1e-10).all():
        raise UndefinedError("the terms already tell every cluster apart, which leaves nothing to a random intercept")


class _Profile:
    """The generalised least-squares fit at one ratio of variances. `deviance` is -2 log-likelihood."""

    def __init__(self, within: Numbers, means: Numbers, sizes: Numbers, ratio: float, restricted: bool) -> None:
        self.ratio, self.restricted = ratio, restricted
        self.weights = sizes / (1 + sizes * ratio)
        r = triangle(np.vstack([within, means * np.sqrt(self.weights)[:, None]]))
        self.root = np.linalg.inv(r[:-1, :-1])
        self.effects = self.root @ r[:-1, -1]
        self.df = float(sizes.sum()) - restricted * len(self.root)
        self.sd = abs(float(r[-1, -1])) / sqrt(self.df)
        self.deviance = self.df * (1 + log(2 * pi * self.sd**2)) + float(np.log1p(sizes * ratio).sum())
        self.deviance += restricted * 2 * float(np.log(np.abs(np.diag(r)[:-1])).sum())
        # Each cluster's mean predictors and mean residual, standardised.
        self.means = means[:, :-1] @ self.root
        self.residuals = (means[:, -1] - means[:, :-1] @ self.effects) / self.sd
        self.squares = self.residuals**2 + restricted * (self.means**2).sum(axis=1)
        self.slope = float(self.weights.sum() - self.weights**2 @ self.squares)

    def satterthwaite(self) -> float | Callable[[Numbers], float]:
        """Degrees of freedom from the observed information on the ratio and the log residual variance."""
        if self.ratio == 0:
            return self.df
        weighted = self.means.T * self.weights**2
        growth, pull = weighted @ self.means, weighted @ self.residuals
        curvature = 2 * self.weights**3 @ self.squares - (self.weights**2).sum() - 2 * pull @ pull
        curvature -= self.restricted * (growth**2).sum()
        cross = float(self.weights**2 @ self.residuals**2)
        profiled = float(curvature) - cross**2 / self.df
        if profiled <= 0:
            raise UndefinedError("the fit did not converge: the likelihood is flat in the random variance")
        return lambda unit: 1 / (1 / self.df + (float(unit @ growth @ unit) - cross / self.df) ** 2 / profiled)


def fit_linear_mixed(design: Design, restricted: bool) -> Fit:
    ols = project(design)
    check_clusters(design, ols.q)
    sizes = np.bincount(design.clusters).astype(np.float64)
    # The residuals stand in for the outcome, so the fit gives a correction to the least-squares coefficients.
    data = np.column_stack([ols.q, ols.residuals])
    means = design.totals(data) / sizes[:, None]
    within = triangle(data - means[design.clusters])
    directions, lengths, _ = np.linalg.svd(within[:, :-1], full_matrices=False)
    varying = directions[:, lengths > NEGLIGIBLE]
    if np.linalg.norm(within[:, -1] - varying @ (varying.T @ within[:, -1])) <= ols.noise:
        raise UndefinedError("the fit is perfect within every cluster, so there is no residual variance")
    best = _minimise(lambda ratio: _Profile(within, means, sizes, ratio, restricted))
    inverse = np.linalg.inv(ols.r)
    return Fit(
        ols.coefficients + inverse @ best.effects,
        inverse @ best.root * best.sd,
        best.satterthwaite(),
        loglik=-best.deviance / 2 - restricted * float(np.log(np.abs(np.diag(ols.r))).sum()),
        extra={
            "random_sd": sqrt(best.ratio) * best.sd,
            "residual_sd": best.sd,
            "singular": best.ratio == 0,
            "clusters": len(sizes),
        },
    )


def _minimise(profile: Callable[[float], _Profile]) -> _Profile:
    """The lowest of the deviance's minima. Unbalanced clusters can give it several, so a grid brackets each one."""
    grid = [(ratio, profile(ratio).slope) for ratio in np.geomspace(SINGULAR**2, 1e12, 61).tolist()]
    if grid[-1][1] < 0:
        raise UndefinedError("the fit did not converge: the residual variance is next to nothing beside the clusters'")
    ratios = [0.0] if grid[0][1] >= 0 else []
    for (low, falling), (high, rising) in pairwise(grid):
        if falling < 0 <= rising:
            ratios.append(scipy.optimize.brentq(lambda ratio: profile(ratio).slope, low, high, xtol=1e-14 * low))
    return min(map(profile, ratios), key=lambda found: found.deviance)
