"""Run one method on one data set, and reduce the run to a row of figures."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np
import psutil
from arviz_stats.base import array_stats

import tumordyn as td
from benchmarks.cases import PEERS, dataset
from tumordyn.sampling.diagnostics import diagnose_draws

PEER_PROGRAMS = Path(".conda-peers/bin").resolve()
# For each outside peer: its interpreter, its script, and which of our models it fits.
OUTSIDE: dict[str, tuple[str, str, Any]] = {
    "numpyro": ("python", "numpyro_fit.py", "drifting"),
    "brms": ("Rscript", "brms_fit.R", "constant"),
}


def measure(method: str, data: str, seed: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output.json")
        command = [sys.executable, "-m", "benchmarks.cases", method, data]
        environment: dict[str, str] = {}
        if method in OUTSIDE:
            command, environment = _outside_peer(method, data, seed, Path(folder, "input.json"))
        peak = _peak_memory([*command, str(seed), str(output)], environment)
        result = json.loads(output.read_text())
    draws = np.moveaxis(np.array(result.pop("draws")), -1, 0)
    diagnosis = diagnose_draws({str(k): x for k, x in enumerate(draws)}, result["divergences"])
    return result | {
        "method": method,
        "data": data,
        "seed": seed,
        "ess": diagnosis.table.ess_bulk.min(),
        "r_hat": diagnosis.table.r_hat.max(),
        "converged": diagnosis.ok,
        "peak_gb": peak / 1e9,
        "means": draws.mean(axis=(1, 2)).tolist(),
        "mcse": array_stats.mcse(draws).tolist(),
    }


def _outside_peer(
    method: str, data: str, seed: int, source: Path
) -> tuple[list[str], dict[str, str]]:
    interpreter, script, rates = OUTSIDE[method]
    table = dataset(data, seed)
    given = td.CohortProblem.of(table, td.CohortModel(rates)).stan_data()
    cmdstanpy.write_stan_json(str(source), given | {"time": table["time"].to_numpy()})
    environment = {
        "PATH": f"{PEER_PROGRAMS}{os.pathsep}{os.environ['PATH']}",
        "CMDSTAN": str(PEER_PROGRAMS / "cmdstan"),
        "CONDA_PREFIX": str(PEER_PROGRAMS.parent),
        "CXX": str(next(PEER_PROGRAMS.glob("*-conda-*-c++"))),
    }
    return [str(PEER_PROGRAMS / interpreter), str(PEERS / script), str(source)], environment


def _peak_memory(command: list[str], environment: dict[str, str]) -> int:
    """Run a command, and return the most memory that it and its children held, compilers apart."""
    process = psutil.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            if not any(member.name() == "make" for member in family):
                peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.2)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak
