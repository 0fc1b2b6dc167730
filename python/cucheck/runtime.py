"""The parts of <cucheck/framework.h> that Python code calls."""

import ctypes
import functools
import os
from types import ModuleType
from typing import NamedTuple

from cucheck.installation import RUNTIME

Visitor = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int)

# The runtime is loaded only when it is needed, since it takes over malloc.
_distrusted: list[str] = []


class Report(NamedTuple):
    text: str
    is_error: bool


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(RUNTIME), mode=os.RTLD_GLOBAL)
    for name in _distrusted:
        loaded.cucheck_distrust_order(name.encode())
    return loaded


def distrust_order(module: ModuleType) -> None:
    _distrusted.append(module.__name__)
    if library.cache_info().currsize:
        library().cucheck_distrust_order(module.__name__.encode())


def hold_reports() -> None:
    """From now on, an error does not end the process, and `collect_reports` gets its report."""
    library().cucheck_hold_reports()


def wait_for_kernels() -> None:
    """Has the errors of the kernels that still run reported."""
    library().cucheck_collect_reports(None)


def collect_reports() -> list[Report]:
    reports: list[Report] = []

    def add(text: bytes, is_error: int) -> None:
        reports.append(Report(text.decode(errors="replace"), bool(is_error)))

    library().cucheck_collect_reports(Visitor(add))
    return reports
