"""Starts the adapter of each framework when a process under `cucheck run` imports it.

Every Python process loads this module, so it imports next to nothing itself.
"""

import importlib
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

# A script can wait for a stream through these, and each has a CUDA runtime of its own.
OTHER_CUDA_LIBRARIES = (
    *("cuda.bindings.driver", "cuda.bindings.runtime", "cuda.core", "cupy", "jax", "numba.cuda"),
    *("nvidia.dali", "onnxruntime", "pycuda", "rmm", "tensorflow", "tensorrt", "warp"),
)

Action = Callable[[ModuleType], None]


class ImportWatcher:
    """A finder that finds nothing new, but calls an action once its module has been imported."""

    def __init__(self, actions: dict[str, Action]) -> None:
        self.actions = actions

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.actions:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_act(module: ModuleType) -> None:
                execute(module)
                # One loader may serve many modules.
                if module.__name__ == name and (action := self.actions.pop(name, None)):
                    action(module)

            spec.loader.exec_module = execute_and_act  # type: ignore[method-assign]
        return spec


def calling(adapter: str, function: str) -> Action:
    def act(module: ModuleType) -> None:
        getattr(importlib.import_module(f"cucheck.{adapter}"), function)(module)

    return act


def request_pytest_plugin(_module: ModuleType) -> None:
    """The plugin takes the name out again."""
    names = [*filter(None, [os.environ.get("PYTEST_PLUGINS")]), "cucheck.pytest_plugin"]
    os.environ["PYTEST_PLUGINS"] = ",".join(names)


def install() -> None:
    actions = {
        "torch": calling("pytorch", "adapt"),
        "pytest": request_pytest_plugin,
        "IPython.core.interactiveshell": calling("notebook", "adapt"),
    }
    actions |= dict.fromkeys(OTHER_CUDA_LIBRARIES, calling("runtime", "distrust_order"))
    sys.meta_path.insert(0, ImportWatcher(actions))
