"""Stan's draws as an ArviZ DataTree, in the user's own names and units."""

import json
from dataclasses import asdict
from importlib.metadata import version

import numpy as np
import xarray as xr

from tumordyn.cohort.dynamics import Array
from tumordyn.cohort.model import subject_values
from tumordyn.cohort.paths import size_at_scans, trace_paths
from tumordyn.cohort.problem import CohortProblem
from tumordyn.cohort.reading import draw_readings
from tumordyn.sampling.chains import Draws

SAMPLE = ("chain", "draw")


def to_datatree(
    problem: CohortProblem, draws: Draws, stats: Draws, rng: np.random.Generator
) -> xr.DataTree:
    """Return a fit from draws of cohort.stan, each of shape (chain, draw, ...)."""
    model, knots, table = problem.model, problem.knots, problem.table
    population = problem.population(draws)
    subjects = _subjects(problem, population, draws)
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


def _subjects(problem: CohortProblem, population: Draws, draws: Draws) -> dict[str, Array]:
    shrink, growth = np.split(draws["rate_score"], 2, axis=-1)
    scores = {
        "shrink_rate": shrink,
        "growth_rate": growth,
        "sensitive_fraction": draws["fraction_score"],
        "baseline": draws["baseline_score"],
    }
    if problem.model.drifting:
        scores |= {"timescale": draws["timescale_score"], "drift_sd": draws["drift_score"]}
    shared = problem.model.error_sd == "shared"
    scores["error_sd"] = np.zeros_like(shrink) if shared else draws["error_score"]
    return {effect: subject_values(population, effect, score) for effect, score in scores.items()}


def _shocks(problem: CohortProblem, draws: Draws, rng: np.random.Generator) -> Array:
    series, sample = problem.knots.doubled(), draws["mu"].shape[:2]
    shocks = np.empty((len(series.time), *sample))
    shocks[series.steps] = np.moveaxis(draws["shock"], -1, 0)
    # No scan depends on the rates that start at a subject's last knot, so Stan leaves them out.
    shocks[series.last] = rng.standard_normal((len(series.last), *sample))
    return np.moveaxis(shocks.reshape(2, -1, *sample), 1, -1)


def _both_scales(size: Array, dims: tuple[str, ...]) -> xr.Dataset:
    with np.errstate(divide="ignore"):
        return xr.Dataset(
            {"size": ((*dims, "scan"), size), "log_size": ((*dims, "scan"), np.log(size))}
        )
