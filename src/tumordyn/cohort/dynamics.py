"""How sensitive and resistant cells and their rates move. The twin of functions/dynamics.stan."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def advance(
    log_sensitive: ArrayLike,
    log_resistant: ArrayLike,
    shrink_rate: ArrayLike,
    growth_rate: ArrayLike,
    dt: ArrayLike,
    treated: ArrayLike = True,
) -> tuple[Array, Array]:
    """Return both log populations after one exact step at fixed rates.

    Before treatment nothing is killed, and sensitive cells grow as resistant ones do.
    """
    sensitive_rate = np.where(treated, np.negative(shrink_rate), growth_rate)
    return (
        np.add(log_sensitive, sensitive_rate * dt),
        np.add(log_resistant, np.multiply(growth_rate, dt)),
    )


def ar1_coefficients(
    dt: ArrayLike, timescale: ArrayLike, drift_sd: ArrayLike
) -> tuple[Array, Array]:
    """Return the persistence and innovation SD of an Ornstein-Uhlenbeck process over `dt`."""
    persistence = np.exp(-np.divide(dt, timescale))
    return persistence, np.multiply(drift_sd, np.sqrt(1 - persistence**2))


def drift(
    deviation: ArrayLike, shock: ArrayLike, dt: ArrayLike, timescale: ArrayLike, drift_sd: ArrayLike
) -> Array:
    """Return a log rate's deviation from its mean `dt` later, given a standard normal `shock`."""
    persistence, innovation_sd = ar1_coefficients(dt, timescale, drift_sd)
    return persistence * deviation + innovation_sd * shock


def populations(
    time: ArrayLike,
    shrink_rate: ArrayLike,
    growth_rate: ArrayLike,
    sensitive_fraction: ArrayLike,
    baseline: ArrayLike = 1.0,
) -> tuple[Array, Array]:
    """Return the sensitive and resistant sizes at `time` when both rates are constant."""
    log_sensitive, log_resistant = advance(
        0.0, 0.0, shrink_rate, growth_rate, time, np.greater_equal(time, 0)
    )
    sensitive = np.multiply(baseline, sensitive_fraction)
    resistant = np.subtract(baseline, sensitive)
    return sensitive * np.exp(log_sensitive), resistant * np.exp(log_resistant)
