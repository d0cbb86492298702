"""Whole trajectories, from each subject's parameters and shocks."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from tumordyn.cohort.dynamics import Array, advance, ar1_coefficients, drift
from tumordyn.cohort.knots import Knots


def trace_paths(
    knots: Knots, subjects: Mapping[str, Array], shocks: Array | None, dims: tuple[str, ...] = ()
) -> xr.Dataset:
    """Return the subjects' parameters with both populations and both rates at every knot.

    Each of `subjects` has shape (*dims, subject). `shocks` is None for constant rates; otherwise
    it is standard normal with shape (2, *dims, knot), the shrink rate's first.
    """
    # With knots on the first axis, each round works on whole rows.
    own = {name: np.moveaxis(values, -1, 0).copy() for name, values in subjects.items()}
    shrink, growth = own["shrink_rate"][knots.subject], own["growth_rate"][knots.subject]
    if shocks is not None:
        for rate, rate_shocks in zip((shrink, growth), shocks, strict=True):
            rate *= np.exp(_deviations(knots, own, np.moveaxis(rate_shocks, -1, 0)))
        coefficients = ar1_coefficients(knots.spacing, own["timescale"], own["drift_sd"])
        own["persistence"], own["innovation_sd"] = coefficients

    sensitive, resistant = np.zeros_like(shrink), np.zeros_like(shrink)
    dt, treated = _column(knots.dt, shrink), _column(knots.time >= 0, shrink)
    for now in knots.rounds:
        sensitive[now + 1], resistant[now + 1] = advance(
            sensitive[now], resistant[now], shrink[now], growth[now], dt[now + 1], treated[now]
        )
    fraction = own["sensitive_fraction"]
    for path, share in ((sensitive, fraction), (resistant, 1 - fraction)):
        path -= path[knots.zero][knots.subject]
        with np.errstate(over="ignore"):
            np.exp(path, out=path)
        path *= (own["baseline"] * share)[knots.subject]

    paths = {
        "sensitive": sensitive,
        "resistant": resistant,
        "shrink_path": shrink,
        "growth_path": growth,
    }
    names = knots.names.to_numpy(object)
    return xr.Dataset(
        {name: (("subject", *dims), values) for name, values in own.items()}
        | {name: (("knot", *dims), values) for name, values in paths.items()},
        coords={
            "subject": names,
            "knot_subject": ("knot", names[knots.subject]),
            "knot_time": ("knot", knots.time),
        },
    ).transpose(*dims, ...)


def size_at_scans(paths: xr.Dataset, knots: Knots) -> Array:
    """Return the true total size at each scan, on the last axis."""
    return (paths["sensitive"].values + paths["resistant"].values)[..., knots.of_scan]


def _deviations(knots: Knots, own: Mapping[str, Array], shocks: Array) -> Array:
    deviation, dt = np.empty(shocks.shape), _column(knots.dt, shocks)
    deviation[knots.first] = own["drift_sd"] * shocks[knots.first]
    for now in knots.rounds:
        who = knots.subject[now]
        deviation[now + 1] = drift(
            deviation[now],
            shocks[now + 1],
            dt[now + 1],
            own["timescale"][who],
            own["drift_sd"][who],
        )
    return deviation


def _column(values: np.ndarray, like: Array) -> np.ndarray:
    return values.reshape(-1, *[1] * (like.ndim - 1))
