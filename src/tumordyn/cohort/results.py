"""Stan's draws as an ArviZ DataTree, in the user's own names and units."""

import json
from dataclasses import asdict
from importlib.metadata import version

import numpy as np
import xarray as xr

from tumordyn.cohort.dynamics import Array
from tumordyn.cohort.model import from_link, subject_values
from tumordyn.cohort.paths import size_at_scans, trace_paths
from tumordyn.cohort.problem import CohortProblem
from tumordyn.cohort.reading import draw_readings
from tumordyn.sampling.chains import Draws

SAMPLE = ("chain", "draw")
STAN_NAMES = {
    "shrink_rate": "log_shrink",
    "growth_rate": "log_growth",
    "sensitive_fraction": "logit_fraction",
    "baseline": "log_baseline",
}


def to_datatree(
    problem: CohortProblem, draws: Draws, stats: Draws, rng: np.random.Generator
) -> xr.DataTree:
    """Return a fit from draws of cohort.stan, each of shape (chain, draw, ...)."""
    model, knots, table = problem.model, problem.knots, problem.table
    population = model.population_from(draws["mu"], draws["omega"])
    subjects = {effect: from_link(effect, draws[name]) for effect, name in STAN_NAMES.items()}
    subjects["error_sd"] = np.sqrt(draws["error_variance"])
    if model.drifting:
        subjects["timescale"] = subject_values(population, "timescale", draws["timescale_raw"])
        subjects["drift_sd"] = subject_values(population, "drift_sd", draws["drift_raw"])
    posterior = trace_paths(
        knots, subjects, _shocks(problem, draws, rng) if model.drifting else None, SAMPLE
    )
    reading = draw_readings(
        size_at_scans(posterior, knots),
        subjects["error_sd"][..., knots.subject[knots.of_scan]],
        problem.resolution,
        heavy_tails=model.heavy_tails,
        rng=rng,
    )

    chains, length = stats["diverging"].shape
    sample = {"chain": np.arange(chains), "draw": np.arange(length)}
    scans = {
        "scan_subject": ("scan", table["subject"].to_numpy(object)),
        "scan_time": ("scan", table["time"].to_numpy()),
    }
    scalars = {name: (SAMPLE, values) for name, values in population.items()}
    size = table["size"].to_numpy()
    known = {
        name: table[name].to_numpy() for name in table.columns.drop(["subject", "time", "size"])
    }
    known |= {"resolution": problem.resolution, "scan_knot": knots.of_scan}
    tree = xr.DataTree.from_dict(
        {
            "posterior": xr.Dataset(scalars, sample).merge(posterior),
            "posterior_predictive": _both_scales(reading, SAMPLE).assign_coords(sample | scans),
            "observed_data": _both_scales(size, ()).assign_coords(scans),
            "constant_data": xr.Dataset({name: ("scan", known[name]) for name in known}, scans),
            "sample_stats": xr.Dataset({name: (SAMPLE, stats[name]) for name in stats}, sample),
        }
    )
    tree.attrs = asdict(model) | {
        "priors": json.dumps(asdict(problem.priors), default=float),
        "knot_spacing": knots.spacing,
        "tumordyn_version": version("tumordyn"),
    }
    return tree


def _shocks(problem: CohortProblem, draws: Draws, rng: np.random.Generator) -> Array:
    knots, sample = problem.knots, draws["mu"].shape[:2]
    shocks = np.empty((2, *sample, len(knots.time)))
    shocks[0][..., problem.steps] = draws["shrink_shock"]
    shocks[1][..., problem.steps] = draws["growth_shock"]
    # No scan depends on the rates that start at a subject's last knot, so Stan leaves them out.
    shocks[..., knots.last] = rng.standard_normal((2, *sample, len(knots.last)))
    return shocks


def _both_scales(size: Array, dims: tuple[str, ...]) -> xr.Dataset:
    with np.errstate(divide="ignore"):
        return xr.Dataset(
            {"size": ((*dims, "scan"), size), "log_size": ((*dims, "scan"), np.log(size))}
        )
