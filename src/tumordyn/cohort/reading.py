"""How a true size becomes a recorded one. The twin of functions/reading.stan."""

import numpy as np
import pandas as pd

from tumordyn.cohort.dynamics import Array

DEGREES_OF_FREEDOM = 4
# Fewer distinct sizes than this could share a coarse divisor by chance.
FEWEST_DISTINCT_SIZES = 8
# In steps; it allows for sizes that were stored in single precision.
GRID_TOLERANCE = 1e-3


def draw_readings(
    size: Array, error_sd: Array, resolution: Array, *, heavy_tails: bool, rng: np.random.Generator
) -> Array:
    """Return noisy readings of `size`, rounded where `resolution` is positive but never to 0."""
    shape = size.shape
    noise = rng.standard_t(DEGREES_OF_FREEDOM, shape) if heavy_tails else rng.standard_normal(shape)
    reading = size * np.exp(error_sd * noise)
    if not resolution.any():
        return reading
    unit = np.where(resolution > 0, resolution, 1.0)
    return np.where(resolution > 0, unit * np.maximum(np.round(reading / unit), 1), reading)


def rounding_variance(size: Array, resolution: Array) -> Array:
    """Return the variance that rounding adds to a log reading: that of a uniform error."""
    return (resolution / size) ** 2 / 12


def censoring_threshold(limit: Array, resolution: Array) -> Array:
    """Return the size below which a reading, once rounded, falls under `limit`.

    With whole millimetres and a limit of 5, a reading of 4.6 is recorded as 5 and is not censored.
    """
    unit = np.where(resolution > 0, resolution, 1.0)
    lowest_recorded = np.maximum(np.ceil(limit / unit - GRID_TOLERANCE), 1)
    return np.where(resolution > 0, unit * (lowest_recorded - 0.5), limit)


def recorded_resolution(table: pd.DataFrame) -> Array:
    """Return the step to which each row's subject had readings rounded, or 0 if none shows.

    It looks for a common divisor rather than at decimal places, so the unit does not matter.
    Subjects are taken coarsest first, as some sites record whole millimetres and others tenths.
    """
    resolution = pd.Series(0.0, index=table["subject"].unique())
    left = table[~table["censored"]]
    while step := _commonest_step(left):
        rounded = _on_grid(left, step)
        resolution[left.loc[rounded, "subject"].unique()] = step
        left = left[~rounded]
    return resolution[table["subject"]].to_numpy()


def _commonest_step(readings: pd.DataFrame) -> float:
    """Return the largest step that fits every reading of subjects who hold most readings."""
    sizes = np.unique(readings["size"])
    gaps = np.diff(sizes)
    gaps = np.sort(gaps[gaps > 1e-6 * sizes[1:]])
    if not len(gaps):
        return 0.0
    # A step that matters is one of the smaller gaps between neighbouring sizes, or a round
    # multiple of it when a few finely recorded subjects fill those gaps in.
    small_gaps = np.quantile(gaps, [0, 0.1, 0.25, 0.5], method="lower")
    for guess in np.unique(np.outer(small_gaps, [1, 2, 5, 10, 100]))[::-1]:
        # A difference of two sizes is less precise than the sizes themselves.
        step = np.median(readings["size"] / (readings["size"] / guess).round().clip(lower=1))
        rounded = _on_grid(readings, step)
        distinct = readings.loc[rounded, "size"].nunique()
        if rounded.mean() >= 0.5 and distinct >= FEWEST_DISTINCT_SIZES:
            return float(step)
    return 0.0


def _on_grid(readings: pd.DataFrame, step: float) -> pd.Series:
    multiples = readings["size"] / step
    whole = ((multiples - multiples.round()).abs() < GRID_TOLERANCE) & (multiples > 0.5)
    return whole.groupby(readings["subject"]).transform("all")
