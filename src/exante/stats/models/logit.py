"""Logistic regression by maximum likelihood."""

from math import inf

import numpy as np
import scipy

from exante.stats.models.design import NEGLIGIBLE, Design, UndefinedError, basis
from exante.stats.models.inference import Fit
from exante.stats.models.sandwich import Errors, sandwich
from exante.stats.models.separation import check_overlap
from exante.stats.result import Numbers

NOT_CONVERGED = "the fit did not converge"
MOST_STEPS = 100


def fit_logistic(design: Design, errors: Errors = "classical") -> Fit:
    q, r = basis(design)
    check_overlap(design.y, q)
    signs = 2 * design.y - 1
    effects = _maximise(q, signs)
    margins = signs * (q @ effects)
    weighted, weighted_r = np.linalg.qr(q * np.sqrt(_variances(margins))[:, None])
    return Fit(
        np.linalg.solve(r, effects).astype(np.float64),
        np.linalg.inv(weighted_r @ r).astype(np.float64),
        design.cluster_count - 1 if errors == "clustered" else inf,
        sandwich(design, weighted, signs * np.exp(-margins / 2), errors),
        _loglik(margins),
    )


def _loglik(margins: Numbers) -> float:
    return float(scipy.special.log_expit(margins).sum())


def _variances(log_odds: Numbers) -> Numbers:
    return scipy.special.expit(log_odds) * scipy.special.expit(-log_odds)


def _maximise(q: Numbers, signs: Numbers) -> Numbers:
    """Newton's method, with a step halved for as long as it lowers the likelihood."""
    effects = np.zeros(q.shape[1])
    for _ in range(MOST_STEPS):
        margins = signs * (q @ effects)
        information = (q.T * _variances(margins)) @ q
        if np.linalg.eigvalsh(information)[0] < NEGLIGIBLE**2:
            break
        score = q.T @ (signs * scipy.special.expit(-margins))
        step = np.linalg.solve(information, score)
        if score @ step < 1e-16:
            return effects + step
        floor = _loglik(margins) * (1 + 1e-12)
        while _loglik(signs * (q @ (effects + step))) < floor:
            step /= 2
        effects = effects + step
    raise UndefinedError(NOT_CONVERGED)
