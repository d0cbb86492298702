"""Hints that let cohort.stan choose easy coordinates. They change its speed, not its answer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tumordyn.cohort.dynamics import Array
from tumordyn.cohort.knots import Knots
from tumordyn.cohort.priors import starting_sizes
from tumordyn.cohort.reading import DEGREES_OF_FREEDOM
from tumordyn.sampling.chains import Draws

# Below this ratio of a subject's own precision to the population's, a pilot sees mostly noise.
LEAST_INFORMATIVE = 0.2


def first_hints(table: pd.DataFrame, knots: Knots) -> dict[str, Any]:
    """Return hints that need no pilot run. Rates and fraction start non-centred."""
    subjects, treated = len(knots.names), knots.dt_treated
    start = knots.time - knots.dt
    # Scans see the shrink rate early, before sensitive cells are gone, and growth throughout.
    early = treated * np.exp(
        -5 * np.abs(start) / np.median(knots.time[knots.last].clip(knots.spacing))
    )
    # Growth in the last step changes one scan only, so the starting fraction need not follow it.
    hidden = treated.copy()
    hidden[knots.last] = 0.0
    estimate = np.zeros((4, subjects))
    estimate[3] = np.log(starting_sizes(table))
    return {
        "estimate": estimate,
        "precision": np.zeros((3, subjects)),
        "step_weight": np.array(
            [_shares(early, knots.subject), _shares(knots.dt, knots.subject), hidden]
        ),
        "usual_hidden_growth": np.zeros(subjects),
        **_baseline_hints(~table["censored"].to_numpy(), knots.subject[knots.of_scan]),
    }


def refine_hints(data: Mapping[str, Any], pilot: Draws) -> dict[str, Any]:
    """Return the Stan data with hints learnt from a pilot run's draws."""
    draws = {
        name: values.reshape(-1, *values.shape[2:]) for name, values in pilot.items() if values.size
    }
    hidden = draws["hidden_growth"]
    recentring = np.median(hidden, axis=0)
    effects = [draws["log_shrink"], draws["log_growth"], draws["logit_fraction"]]
    shifts = [draws["shrink_shift"], draws["growth_shift"], recentring - hidden]
    estimate, precision = data["estimate"].copy(), data["precision"].copy()
    for k, (effect, shift) in enumerate(zip(effects, shifts, strict=True)):
        estimate[k], precision[k] = _own_evidence(
            effect + shift, effect - draws["mu"][:, [k]], draws["omega"][:, [k]] ** 2
        )
    refined = {
        "estimate": estimate,
        "precision": precision,
        "usual_hidden_growth": data["usual_hidden_growth"] + recentring,
    }
    if data["heavy_tails"]:
        patient = data["patient"] - 1
        variance = draws["error_variance"][:, patient] + data["rounding_variance"]
        squares = (data["log_reading"] - draws["log_size"]) ** 2 / variance
        # An outlier should not drag its patient's baseline estimate.
        weight = np.mean(DEGREES_OF_FREEDOM / (DEGREES_OF_FREEDOM + squares), axis=0)
        weight[data["censored"] - 1] = 0.0
        refined |= _baseline_hints(weight, patient)
    return {**data, **refined}


def _own_evidence(seen: Array, offset: Array, population_variance: Array) -> tuple[Array, Array]:
    """Return the normal measurement of `seen` that best mimics each subject's likelihood.

    If the likelihood's slope is precision * (estimate - seen), integrating by parts gives two
    equations that need only draws and the prior's slope, -offset / variance. Both are weighted
    by the population variance, which keeps them finite when it nears zero.
    """
    weight = population_variance / population_variance.sum()
    typical_variance = population_variance.mean()
    centre = (weight * seen).sum(axis=0)
    scatter = (weight * (seen - centre) ** 2).sum(axis=0)
    precision = (1 - np.mean((seen - centre) * offset, axis=0) / typical_variance) / scatter
    informative = precision * typical_variance > LEAST_INFORMATIVE
    pull = offset.mean(axis=0) / typical_variance / np.where(informative, precision, np.inf)
    return centre + pull, np.where(informative, precision, 0.0)


def _baseline_hints(weight: np.ndarray, patient: np.ndarray) -> dict[str, Array]:
    return {"scan_share": _shares(weight, patient), "effective_scans": np.bincount(patient, weight)}


def _shares(weight: np.ndarray, owner: np.ndarray) -> Array:
    total = np.bincount(owner, weight)
    return weight / np.where(total > 0, total, 1.0)[owner]
