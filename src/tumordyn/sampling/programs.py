"""Compile each Stan program once, into a locked cache keyed by its content."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import cmdstanpy
from filelock import FileLock

from tumordyn.cache import cache_folder
from tumordyn.progress import progress
from tumordyn.sampling.toolchain import find_cmdstan
from tumordyn.sampling.workspace import workspace

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the Stan folder inside the package; a checkout has it at the top level.
STAN_FOLDER = _PACKAGE / "stan" if (_PACKAGE / "stan").is_dir() else _PACKAGE.parents[1] / "stan"


def stan_file(program: str | os.PathLike[str]) -> Path:
    """Return the path of one of the book's Stan files, by name, or of your own ``.stan`` file."""
    path = Path(program)
    if path.suffix != ".stan":
        path = STAN_FOLDER / f"{path}.stan"
    if not path.is_file():
        names = ", ".join(sorted(file.stem for file in STAN_FOLDER.glob("*.stan")))
        raise ValueError(
            f"There is no Stan program {str(program)!r}. Give the path of a .stan file, or one of "
            f"these names: {names}."
        )
    return path.resolve()


def stan_model(program: str | os.PathLike[str], *, optimize: bool = True) -> cmdstanpy.CmdStanModel:
    """Return a compiled Stan program, by name (``"cohort"``) or by the path of a ``.stan`` file.

    The first call for a given text compiles it; later calls, from any process, reuse the result.
    Programs may ``#include`` files beside them and the book's ``functions/``. `optimize` turns
    on the Stan compiler's ``--O1``.
    """
    source = stan_file(program)
    cmdstan = find_cmdstan()
    include_paths = [str(source.parent), str(STAN_FOLDER)]
    identity = [
        _text_with_includes(cmdstan, source, include_paths),
        optimize,
        # The executable loads libraries from this CmdStan, so its place matters too.
        str(cmdstan),
        cmdstanpy.cmdstan_version(),
        os.environ.get("CXX"),
    ]
    key = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    executable = cache_folder("programs") / f"{source.stem}-{key}"
    if not executable.exists():
        with progress(f"Compiling {source.name}, once only"), FileLock(f"{executable}.lock"):
            if not executable.exists():
                _compile(source, executable, {"include-paths": include_paths, "O1": optimize})
    return cmdstanpy.CmdStanModel(exe_file=executable)


def _text_with_includes(cmdstan: Path, source: Path, include_paths: list[str]) -> str:
    options = ["--auto-format", "--canonicalize=includes", "--include-paths"]
    command = [str(cmdstan / "bin" / "stanc"), *options, ",".join(include_paths), str(source)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise ValueError(f"{source.name} is not a valid Stan program.\n{result.stderr}")
    return result.stdout


def _compile(source: Path, executable: Path, options: dict[str, object]) -> None:
    with workspace() as folder:
        copy = shutil.copyfile(source, folder / source.name)
        chosen = {name: value for name, value in options.items() if value}
        built = cmdstanpy.compile_stan_file(copy, stanc_options=chosen)
        # The rename is atomic, so an interrupt cannot leave half an executable in the cache.
        Path(shutil.copy(built, f"{executable}.part")).replace(executable)
