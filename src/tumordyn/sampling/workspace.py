"""A scratch folder for CmdStan that takes its processes with it when the work ends."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import cmdstanpy
import psutil


@contextmanager
def workspace() -> Iterator[Path]:
    """Yield a temporary folder; if the block is cut short, stop whatever still runs in it.

    cmdstanpy leaves its children running when only Python receives an interrupt. Its log is
    silenced meanwhile: failures arrive as exceptions, and `diagnose` judges the draws.
    """
    with tempfile.TemporaryDirectory(prefix="tumordyn-") as name, cmdstanpy.disable_logging():
        try:
            yield Path(name)
        except BaseException:
            _stop_processes_using(Path(name).name)
            raise


def _stop_processes_using(folder_name: str) -> None:
    stopped = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if folder_name in " ".join(child.cmdline()):
                stopped += [child, *child.children(recursive=True)]
    for process in stopped:
        with suppress(psutil.Error):
            process.kill()
    psutil.wait_procs(stopped, timeout=1)
