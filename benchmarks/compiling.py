"""A cold compile of every program: our way, and one after another with conda-forge's defaults."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import cmdstanpy

import tumordyn as td
from tumordyn.sampling.programs import STAN_FOLDER


def measure() -> list[dict[str, Any]]:
    td.find_cmdstan()
    with tempfile.TemporaryDirectory() as folder:
        sources = sorted(shutil.copytree(STAN_FOLDER, Path(folder, "stan")).glob("*.stan"))
        started = time.perf_counter()
        for source in sources:
            cmdstanpy.compile_stan_file(source)
        between = time.perf_counter()
        subprocess.run(
            ["make", "-s", "compile"], env=os.environ | {"TUMORDYN_CACHE": folder}, check=True
        )
        finished = time.perf_counter()
    return [
        {"Method": "Default options, one after another", "Seconds": round(between - started)},
        {"Method": "`make compile`", "Seconds": round(finished - between)},
    ]
