"""Python runs this at its start, because `cucheck run` puts this folder in PYTHONPATH."""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
OLDEST_PYTHON = (3, 10)


def load(name: str, spec: "importlib.machinery.ModuleSpec | None") -> None:
    if spec and spec.loader:
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


# The script sees the sys.path that it would have had.
sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != FOLDER]
if sys.version_info >= OLDEST_PYTHON:
    load("cucheck", importlib.machinery.PathFinder.find_spec("cucheck", [str(FOLDER.parents[1])]))
    importlib.import_module("cucheck.adapters").install()
# This file hides any other of its name.
load(__name__, importlib.machinery.PathFinder.find_spec(__name__))
