"""Adapts PyTorch to <cucheck/framework.h>. The C and C++ files here do so while it runs."""

import ctypes
import importlib.util
import os
import sys
import sysconfig
from pathlib import Path
from types import ModuleType, TracebackType
from typing import NoReturn

from cucheck import runtime
from cucheck.installation import Refusal
from cucheck.pytorch.bridge import provide_bridge

# The bridge is compiled against the headers of the PyTorch in use, but what its allocators
# announce differs between releases. These have been tested.
RELEASES = ("2.11",)
# Reports leave out the lines in these packages, and in Python's own library.
HIDDEN_PACKAGES = ("torch", "_pytest", "pluggy", "IPython", "ipykernel")
TRUSTED_LIBRARIES = ("c10", "c10_cuda", "torch_cpu", "torch_cuda", "torch_python")


def refuse(cause: str) -> NoReturn:
    """No `except` of the script's may turn a refusal into an unchecked run."""
    print(f"cucheck: error: {cause}", file=sys.stderr, flush=True)
    folder = Path(os.environ.get("CUCHECK_RUN_FOLDER", os.devnull))
    if folder.is_dir():
        (folder / "refused").touch()
    os._exit(2)


def require_supported(torch: ModuleType) -> None:
    version = str(torch.__version__)
    if ".".join(version.split(".")[:2]) not in RELEASES:
        raise Refusal(f"PyTorch {version} is not supported; cucheck supports {', '.join(RELEASES)}")
    if not torch.version.cuda:
        raise Refusal(f"PyTorch {version} was built without CUDA, so there is nothing to check")


def hidden_folders() -> list[bytes]:
    specs = filter(None, map(importlib.util.find_spec, HIDDEN_PACKAGES))
    return [os.fsencode(f"{Path(spec.origin).parent}/") for spec in specs if spec.origin]


def report_ahead_of_exits() -> None:
    """A kernel that has stopped at an error makes PyTorch raise an exception that says little.
    And `multiprocessing` ends a forked child without the C library's exit handlers."""
    show_exception, exit_now = sys.excepthook, os._exit

    def report_and_show(
        kind: type[BaseException], error: BaseException, traceback: TracebackType | None
    ) -> None:
        if not isinstance(error, KeyboardInterrupt):
            runtime.wait_for_kernels()
        show_exception(kind, error, traceback)

    def report_and_exit(status: int) -> NoReturn:
        runtime.wait_for_kernels()
        exit_now(status)

    sys.excepthook, os._exit = report_and_show, report_and_exit


def attach(torch: ModuleType) -> None:
    """PyTorch has just started CUDA, and has allocated nothing yet."""
    library = runtime.library()
    bridge = ctypes.CDLL(str(provide_bridge(torch)))
    bridge.cucheck_torch_hide_standard_library(os.fsencode(f"{sysconfig.get_path('stdlib')}/"))
    for folder in hidden_folders():
        bridge.cucheck_torch_hide_package(folder)
    bridge.cucheck_torch_attach.restype = ctypes.c_char_p
    if problem := bridge.cucheck_torch_attach():
        raise Refusal(problem.decode(errors="replace"))
    for name in TRUSTED_LIBRARIES:
        library.cucheck_trust_library(f"lib{name}.so".encode())
    report_ahead_of_exits()


def adapt(torch: ModuleType) -> None:
    def attach_or_refuse() -> None:
        try:
            attach(torch)
        except (OSError, Refusal) as error:
            refuse(str(error))

    try:
        require_supported(torch)
    except Refusal as error:
        refuse(str(error))
    torch.cuda._lazy_call(attach_or_refuse)
