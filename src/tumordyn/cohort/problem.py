"""A measurement table, a model and its priors, in the form that cohort.stan reads."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tumordyn.cohort.dynamics import Array
from tumordyn.cohort.knots import Index, Knots
from tumordyn.cohort.model import CohortModel
from tumordyn.cohort.priors import CohortPriors
from tumordyn.cohort.reading import recorded_resolution, rounding_variance
from tumordyn.cohort.tuning import first_hints
from tumordyn.data.measurements import read_measurements

MOST_SCANS = 50_000


@dataclass(frozen=True)
class CohortProblem:
    """Everything that defines a cohort's posterior."""

    table: pd.DataFrame
    model: CohortModel
    priors: CohortPriors
    knots: Knots
    resolution: Array

    @classmethod
    def of(
        cls,
        data: pd.DataFrame,
        model: CohortModel,
        priors: CohortPriors | None = None,
        resolution: float | None = None,
    ) -> "CohortProblem":
        """Check the input, and fill in the default priors and the recorded resolution."""
        table = read_measurements(data)
        _refuse_unfittable(table)
        if not isinstance(priors, CohortPriors | None):
            raise ValueError(
                "priors must be a CohortPriors; start from CohortPriors.for_data(data)."
            )
        if resolution is None:
            steps = recorded_resolution(table)
        elif 0 <= resolution <= table["size"].median():
            steps = np.full(len(table), float(resolution))
        else:
            raise ValueError(
                f"resolution is {resolution}. Give the step to which sizes were rounded, in their "
                "own unit, or 0 if they were not."
            )
        priors = priors or CohortPriors.for_data(table)
        return cls(table, model, priors, Knots.for_visits(table), steps)

    @property
    def steps(self) -> Index:
        """The knot at which each of Stan's steps begins."""
        return np.concatenate(self.knots.rounds)

    def stan_data(self) -> dict[str, Any]:
        """Return the data block of cohort.stan. Stan counts from 1."""
        knots, steps, size = self.knots, self.steps, self.table["size"].to_numpy()
        censored = self.table["censored"].to_numpy()
        patient = knots.subject[knots.of_scan]
        everyone = np.arange(len(knots.names))
        step_before = np.zeros(len(knots.time), dtype=int)
        step_before[steps + 1] = np.arange(len(steps))
        indices = {
            "patient": patient,
            "censored": np.flatnonzero(censored),
            "measured": np.flatnonzero(~censored),
            "first_scan": np.searchsorted(patient, everyone),
            "last_scan": np.searchsorted(patient, everyone, side="right") - 1,
            "step_patient": knots.subject[steps],
            "step": step_before,
            "scan_knot": knots.of_scan,
            "first_knot": knots.first,
            "zero_knot": knots.zero,
            "last_knot": knots.last,
        }
        return {
            "drifting": int(self.model.drifting),
            "heavy_tails": int(self.model.heavy_tails),
            "error_varies": int(self.model.error_sd == "subject"),
            "N": len(everyone),
            "M": len(size),
            "C": int(censored.sum()),
            "K": len(steps),
            "J": len(knots.time),
            "longest": len(knots.rounds),
            "followed": [len(round_) for round_ in knots.rounds],
            "log_reading": np.log(size),
            "rounding_variance": rounding_variance(size, self.resolution),
            "since_update": knots.dt[steps],
            "dt": knots.dt,
            "dt_treated": knots.dt_treated,
            **{name: index + 1 for name, index in indices.items()},
            **self.priors.vectors(self.model),
            **first_hints(self.table, knots),
        }


def _refuse_unfittable(table: pd.DataFrame) -> None:
    if len(table) > MOST_SCANS:
        raise ValueError(
            f"The table has {len(table):,} scans, and the limit is {MOST_SCANS:,}. "
            "Fit a random subset of the subjects."
        )
    if table["censored"].all():
        raise ValueError(
            "Every scan is censored, so the data hold no measured size. Check that the limit of "
            "detection is in the same unit as the sizes, and that the censored column is true "
            "only for scans below it."
        )
    if not (table["time"] > 0).any():
        raise ValueError(
            "No scan is later than time 0, so the data say nothing about treatment. Count time "
            "from the start of treatment, and include the follow-up scans."
        )
