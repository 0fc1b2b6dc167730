#!/usr/bin/env python3
"""Times Triton plainly, under `cucheck run` and under compute-sanitizer; prints a Markdown table.

Run it with the Python that has Triton, on an idle GPU.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent


def measure(cache: str, *launcher: str) -> dict[str, Any]:
    done = subprocess.run(
        [*launcher, sys.executable, FOLDER / "kernels.py"],
        env={**os.environ, "TRITON_CACHE_DIR": cache},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode != 0:
        sys.exit(f"error: {launcher} failed:\n{done.stdout}{done.stderr}")
    return dict(json.loads(done.stdout[done.stdout.index("{") : done.stdout.rindex("}") + 1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cucheck", default=str(FOLDER.parents[1] / "build/bin/cucheck"))
    checker = (parser.parse_args().cucheck, "run")
    with tempfile.TemporaryDirectory() as cache:
        plain, plain_again = measure(cache), measure(cache)
        checked, checked_again = measure(cache, *checker), measure(cache, *checker)
        sanitized = measure(cache, "compute-sanitizer", "--report-api-errors=no")

    def slowdown(run: dict[str, Any], name: str) -> float:
        return float(run[name]["later"] / plain_again[name]["later"])

    print("| kernel | plain | cucheck run | compute-sanitizer | first compile | variant | cached |")
    print("| --- |" + " ---: |" * 6)
    for name, first in plain.items():
        if checked[name]["digest"] != first["digest"]:
            sys.exit(f"error: {name} gives another result under cucheck run")
        print(
            f"| {name} | {plain_again[name]['later'] * 1e6:.0f} µs "
            f"| {slowdown(checked_again, name):.2f}x | {slowdown(sanitized, name):.1f}x "
            f"| {checked[name]['first'] / first['first']:.1f}x of {first['first']:.2f} s "
            f"| {checked[name]['variant'] / first['variant']:.1f}x of {first['variant']:.2f} s "
            f"| {(checked_again[name]['first'] - plain_again[name]['first']) * 1e3:+.0f} ms |"
        )
    means = [
        statistics.geometric_mean(slowdown(run, name) for name in plain)
        for run in (checked_again, sanitized)
    ]
    print("| Geometric mean | | {:.2f}x | {:.1f}x | | | |".format(*means))


if __name__ == "__main__":
    main()
