"""Install conda-forge packages without a conda tool.

The Makefile runs this file by itself before the package exists, so it imports nothing from
the package: ``python conda_forge.py PREFIX SPEC...``.
"""

import asyncio
import sys
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from threading import Thread

import rattler

CHANNEL = "conda-forge"


def install(prefix: Path, specs: Sequence[str]) -> None:
    """Create or complete an environment at `prefix` that satisfies `specs`."""

    async def solve_and_install() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve([CHANNEL], specs, virtual_packages=machine)
        await rattler.install(records, prefix, show_progress=False)

    outcome: Future[None] = Future()

    def work() -> None:
        try:
            outcome.set_result(asyncio.run(solve_and_install()))
        except Exception as error:
            outcome.set_exception(error)

    # A notebook's main thread already has an event loop; a daemon lets Ctrl-C end the process.
    Thread(target=work, daemon=True).start()
    outcome.result()


if __name__ == "__main__":
    install(Path(sys.argv[1]).resolve(), sys.argv[2:])
