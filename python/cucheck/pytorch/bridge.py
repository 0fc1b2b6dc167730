"""Compiles the bridge for this Python and this PyTorch, once."""

import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

from cucheck import cache
from cucheck.installation import PREFIX, RUNTIME, Refusal

SOURCES = Path(__file__).resolve().parent
NEWEST_PYTHON = (3, 14)


def compile_bridge(torch_folder: Path, output: Path) -> None:
    python_headers = Path(sysconfig.get_path("include"))
    if not (python_headers / "Python.h").exists():
        raise Refusal(f"{python_headers} has no Python.h; install Python's development package")
    print("cucheck: preparing for this PyTorch, which is done only once", file=sys.stderr)
    headers = [
        PREFIX / "include",
        python_headers,
        torch_folder / "include",
        Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include"),
    ]
    compiler = [
        *shlex.split(os.environ.get("CXX") or "c++"),
        *("-O2", "-DNDEBUG", "-fPIC", "-fvisibility=hidden"),
        *(f"-isystem{folder}" for folder in headers),
    ]
    frames = output.with_name("Frames.o")
    libraries = [
        torch_folder / f"lib/lib{name}.so"
        for name in ("c10", "c10_cuda", "torch_cpu", "torch_python")
    ]
    for arguments in (
        ["-c", "-xc", SOURCES / "Frames.c", "-o", frames],
        [
            "-shared",
            "-std=c++20",
            *SOURCES.glob("*.cpp"),
            frames,
            *libraries,
            RUNTIME,
            "-o",
            output,
        ],
    ):
        done = subprocess.run(
            [*compiler, *map(str, arguments)], capture_output=True, text=True, errors="replace"
        )
        if done.returncode != 0:
            raise Refusal(f"the bridge to PyTorch does not compile:\n{done.stderr[-4000:]}")


def provide_bridge(torch: ModuleType) -> Path:
    if sys.version_info[:2] > NEWEST_PYTHON or sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise Refusal(
            f"Python {sys.version.partition(' (')[0]} is not supported; "
            "cucheck supports 3.10 to {}.{}, with the GIL".format(*NEWEST_PYTHON)
        )
    torch_folder = Path(torch.__path__[0])
    sources = sorted(each for each in SOURCES.iterdir() if each.suffix in (".c", ".cpp", ".h"))
    key = cache.fingerprint(sys.version, torch_folder / "lib/libc10_cuda.so", RUNTIME, *sources)
    folder = cache.provide(
        f"pytorch-{key}", lambda folder: compile_bridge(torch_folder, folder / "bridge.so")
    )
    return folder / "bridge.so"
