"""How often intervals hold a patient's true parameters, when the truth is drawn from the priors."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

import tumordyn as td

TRIALS = 30
SEED = 1
MODEL = td.CohortModel("drifting", "lognormal", "shared")


def run() -> tuple[dict[str, Any], pd.DataFrame]:
    rng, rows, converged = np.random.default_rng(SEED), [], 0
    options = vars(MODEL)
    for trial in range(TRIALS):
        visits = td.visit_schedule(20, td.TRIAL_WEEKS)
        data, truth = td.simulate_cohort(td.TRIAL_PRIORS, visits, seed=rng, **options)
        # Every fit counts: leaving out the hard ones would bias the result.
        with warnings.catch_warnings(action="ignore", category=td.ConvergenceWarning):
            fit = td.fit_cohort(
                data, priors=td.TRIAL_PRIORS, seed=trial, iterations=1000, **options
            )
        converged += td.diagnose(fit).ok
        print(f"Trial {trial + 1} of {TRIALS}: {td.diagnose(fit)}", flush=True)
        for name in MODEL.varying:
            rank = (
                (fit["posterior"].to_dataset()[name] < truth[name]).mean(["chain", "draw"]).values
            )
            rows.append((name, np.mean(abs(rank - 0.5) < 0.25), np.mean(abs(rank - 0.5) < 0.45)))

    by_trial = pd.DataFrame(rows, columns=["parameter", "inside 50%", "inside 90%"])
    grouped = by_trial.groupby("parameter", sort=False)
    # Patients in one trial share a population, so the trial is the independent unit.
    table = grouped.mean().assign(**{"standard error": grouped["inside 90%"].sem()})
    settings = {"trials": TRIALS, "converged": converged, "seed": SEED, **options}
    return settings, table.reset_index()
