"""What the processes of one `cucheck run` have checked, and the line that says so."""

import struct
from pathlib import Path
from typing import NamedTuple

LAYOUT = struct.Struct("=7Q")


class Counts(NamedTuple):
    """As in runtime/host/report/RunCounts.h."""

    errors: int
    error_status: int
    checked_kernels: int
    checked_launches: int
    unchecked_kernels: int
    unchecked_launches: int
    coarse_launches: int


def create(folder: Path) -> None:
    (folder / "counts").write_bytes(bytes(LAYOUT.size))


def read(folder: Path) -> Counts:
    return Counts(*LAYOUT.unpack((folder / "counts").read_bytes()))


def launches_of(launches: int, kernels: int) -> str:
    return f"{launches} launch{'es' * (launches != 1)} of {kernels} kernel{'s' * (kernels != 1)}"


def summarize(counts: Counts, has_compiled: bool) -> str:
    unchecked = launches_of(counts.unchecked_launches, counts.unchecked_kernels)
    if counts.checked_launches:
        line = f"cucheck: checked {launches_of(counts.checked_launches, counts.checked_kernels)}; "
        line += (
            f"did not check at least {unchecked} built without it"
            if counts.unchecked_launches
            else "saw no unchecked launch"
        )
        if counts.coarse_launches:
            line = (
                f"cucheck: warning: {counts.coarse_launches} of the checked launches used memory "
                "from an allocator that cucheck does not follow, and had only the bounds of whole "
                "allocations. If those are PyTorch's tensors, see that the command keeps "
                f"PYTHONPATH, and does not run python with -E, -I or -S.\n{line}"
            )
        return line
    if counts.unchecked_launches:
        cause = (
            f"it saw {unchecked}, all built without it. PyTorch's own kernels are not checked. "
            "Rebuild an installed extension with `cucheck run pip install --no-build-isolation .`"
        )
    elif has_compiled:
        cause = "the command compiled checked code, but did not launch it. Run that code next"
    else:
        cause = (
            "the command launched no kernel that cucheck compiled. Build the code under "
            "`cucheck run` too; kernels from Triton, CuPy and NVRTC are not checked"
        )
    return f"cucheck: warning: NO KERNEL WAS CHECKED: {cause}."
