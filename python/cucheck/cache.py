"""The folders that cucheck makes once and then reuses, in ~/.cache/cucheck."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path


def fingerprint(*inputs: str | Path) -> str:
    """A name that changes with any of the strings, or with a file that a path names."""
    parts = [
        (str(each), each.stat().st_size, each.stat().st_mtime_ns)
        if isinstance(each, Path)
        else each
        for each in inputs
    ]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def provide(name: str, fill: Callable[[Path], None]) -> Path:
    """Returns the folder `name`. If it is not complete, one process has `fill` make it."""
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "cucheck"
    folder = root / name
    complete = folder / ".complete"
    if complete.exists():
        return folder
    root.mkdir(parents=True, exist_ok=True)
    with (root / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            complete.touch()
    return folder
