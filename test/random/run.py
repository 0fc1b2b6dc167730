"""Checks cucheck against random kernels whose every access is known."""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from cases import random_cases
from source import program
from trial import Trial

# With more, a process could have more bad sites than the runtime records.
MAX_KERNELS = 52


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1, help="of the first program; the others count up from it")
    add("--programs", type=int, default=1, help="how many programs to try")
    add("--kernels", type=int, default=48, help=f"in each program, at most {MAX_KERNELS}")
    add("--jobs", type=int, default=1, help="how many programs to try at a time")
    add("--level", action="append", help="such as --level=-O3 (default: -O2, and -O0 -g)")
    add("--halts", type=int, default=MAX_KERNELS, help="bugs a round that get a process each")
    add("--keep", type=Path, help="the folder for failing programs (default: a temporary one)")
    add("compiler", nargs="+", help="after --: cucheck++ and its flags")
    options = parser.parse_args()
    counts = options.programs, options.jobs, options.kernels, options.halts
    if min(counts) < 1 or options.kernels > MAX_KERNELS:
        parser.error(f"counts must be positive, and --kernels at most {MAX_KERNELS}")
    if not shutil.which(options.compiler[0]):
        parser.error(f"cannot run {options.compiler[0]}")
    return options


def try_seed(options: argparse.Namespace, seed: int) -> tuple[Counter[str], list[str]]:
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"seed-{seed}-", dir=options.keep)).absolute()
    cases = random_cases(seed, options.kernels)
    source = folder / "program.cu"
    source.write_text(program([case.kernel for case in cases]))
    counts = Counter({"kernels": len(cases), "bugs": sum(len(case.bugs) for case in cases)})
    failures = []
    levels = options.level or ["-O2", "-O0 -g"]
    for level in levels:
        trial = Trial(cases, source, options.compiler, level, options.halts)
        # That build takes longest, so programs take turns in the level that gets it.
        trial.run(with_all_checks=level == levels[seed % len(levels)])
        counts.update(trial.counts)
        failures += trial.failures
    if not failures:
        shutil.rmtree(folder)
    return counts, failures


def main() -> int:
    options = parse_options()
    seeds = range(options.seed, options.seed + options.programs)
    total: Counter[str] = Counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        results = pool.map(partial(try_seed, options), seeds)
        for seed, (counts, failures) in zip(seeds, results, strict=True):
            print(f"seed {seed}: {'FAILED' if failures else 'passed'}", flush=True)
            for failure in failures:
                print(failure, flush=True)
            total.update(counts, failures=len(failures))
    print(", ".join(f"{count} {what}" for what, count in total.items()))
    return 1 if total["failures"] else 0


if __name__ == "__main__":
    sys.exit(main())
