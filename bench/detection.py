#!/usr/bin/env python3
"""Runs the buggy example of each page in docs/kinds under cucheck and under compute-sanitizer.

Prints a Markdown table of what each reports. It needs a GPU, nvcc and compute-sanitizer.
"""

import argparse
import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import execute
from run import find_gpu

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = re.compile(r"^```c\+\+\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FINDING = re.compile(r"(ERROR|RACECHECK) SUMMARY: [1-9]")
TIMEOUT = 60
# memcheck's --padding finds some overruns and hides others, so it runs both ways.
TOOLS = [
    ("memcheck", ["--leak-check=full", "--track-stream-ordered-races=all"]),
    ("memcheck", ["--padding=32"]),
    ("initcheck", []),
    ("racecheck", []),
    ("synccheck", []),
]


def under_cucheck(source: Path, prefix: Path, architecture: str) -> str:
    program = str(source.with_suffix(".checked"))
    compiler = [str(prefix / "bin/cucheck++"), "--cucheck=all", f"-arch={architecture}"]
    # A warning at compile time would count as a failure of the build.
    execute([*compiler, str(source), "-o", program], TIMEOUT)
    if not Path(program).exists():
        return "not built"
    return "found" if f"[cucheck-{source.stem}]" in execute([program], TIMEOUT).output else "missed"


def under_sanitizer(source: Path, architecture: str) -> str:
    program = str(source.with_suffix(".plain"))
    if execute(
        ["nvcc", "-G", f"-arch={architecture}", str(source), "-o", program], TIMEOUT
    ).failure:
        return "not built"
    for tool, options in TOOLS:
        outcome = execute(["compute-sanitizer", f"--tool={tool}", *options, program], TIMEOUT)
        if FINDING.search(outcome.output):
            return tool
        if outcome.failure == "timed out":
            return f"{tool} timed out"
    return "missed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--prefix", type=Path, default=ROOT / "build", help="cucheck's installation"
    )
    prefix = parser.parse_args().prefix
    os.environ["PATH"] += f"{os.pathsep}{os.environ.get('CUDA_PATH', '/usr/local/cuda')}/bin"
    gpu, architecture = find_gpu()

    def row(source: Path) -> str:
        own = under_cucheck(source, prefix, architecture)
        return f"| `{source.stem}` | {own} | {under_sanitizer(source, architecture)} |"

    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(os.cpu_count()) as pool:
        sources = []
        for page in sorted((ROOT / "docs/kinds").glob("*.md")):
            # A deadlock would hang a GPU.
            if (example := EXAMPLE.search(page.read_text())) and page.stem != "deadlock":
                sources.append(Path(work) / f"{page.stem}.cu")
                sources[-1].write_text(example[1])
        print(f"On {gpu}:\n\n| example | cucheck | compute-sanitizer |\n| --- | --- | --- |")
        for line in pool.map(row, sources):
            print(line, flush=True)


if __name__ == "__main__":
    main()
