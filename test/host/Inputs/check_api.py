"""Compares Api.def and Effects.def with a preprocessed cuda_runtime_api.h.

check_api.py HEADER API_TABLE EFFECTS_TABLE
"""

import re
import sys
from pathlib import Path

# Names that speak of making, moving or ending memory, or of running kernels.
CONCERNED = re.compile(
    r"[Aa]lloc|Free|Memcpy|Memset|Launch|Register|Unregister|Ipc|Mapped|Pointer$|Discard"
    r"|SetParams|Instantiate|ExecUpdate|Graph(Add\w*Node|Clone|Destroy)|DeviceReset"
)

# The functions among those that need no wrapper, by reason.
LEFT_ALONE = {
    "it only reads a node": r"cudaGraph\w+NodeGetParams",
    "it involves no memory and no kernel": r"cudaIpc\w+EventHandle"
    r"|cudaGraph\w*(Host|Empty|Event\w+|ExternalSemaphores\w+)Node(SetParams)?"
    r"|cuda(Device|Logs)(Register|Unregister)\w+|cudaGraphicsUnregisterResource",
    "only the driver knows the extent, and is asked at each use": r"cudaHostGetDevicePointer"
    r"|cudaMemPoolImportPointer|cudaExternalMemoryGetMappedBuffer"
    r"|cudaGraphicsResourceGetMappedPointer",
    "its levels are reached through cudaGetMipmappedArrayLevel": r"\w+GetMappedMipmappedArray",
    "it is a hint on managed memory, which CUDA checks": r"cudaMemDiscard\w+",
}


def main(header: str, table: str, effects: str) -> None:
    declared = set(re.findall(r"cudaError_t\s+(cuda\w+)\s*\(", Path(header).read_text()))
    wrapped = set(re.findall(r"^CUCHECK_API\((\w+),", Path(table).read_text(), re.MULTILINE))
    left_alone = {
        name for name in declared if any(re.fullmatch(each, name) for each in LEFT_ALONE.values())
    }
    problems = [f"{name} is not in the header" for name in wrapped - declared]
    problems += [f"{name} has a row and a reason not to" for name in wrapped & left_alone]
    problems += [
        f"{name} has no row" for name in declared - wrapped - left_alone if CONCERNED.search(name)
    ]
    listed = re.findall(r'"(cuda\w+)"', Path(effects).read_text())
    problems += [f"{name} has no effect listed" for name in declared - wrapped - set(listed)]
    problems += [
        f"{name} has two rows" for name in listed if name in wrapped or listed.count(name) > 1
    ]
    sys.exit("\n".join(sorted(problems)) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
