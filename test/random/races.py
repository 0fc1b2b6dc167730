"""Tests the check of global races with random kernels; README.md says how."""

import argparse
import itertools
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

ELEMENTS = 1 << 16
# Each is valid in CUDA and, with its variables set, in Python.
INDICES = (
    "b * n + t", "b * p + t", "b * p + t * q", "t * p + b", "b * n + (t ^ 1)", "b * n + (t ^ 32)",
    "(b * n + t) * 2 + 1", "(b * n + t) * 2", "b * p + t % 8 + t // 8 * q", "b", "p",
    "b * n + t + q",
)  # fmt: skip
GUARDS = ("1", "1", "1", "t == 0", "t < p", "b == 0", "t % 8 == 0")
ACTIONS = {
    "read": "sum += {}",
    "write": "{} = 1 + b * n + t",
    "flag": "{} = 0",
    "update": "{} += 1",
    "atomic": "atomicAdd(&{}, 1)",
}
SYNCS = {"barrier": "__syncthreads();", "warp": "__syncwarp();"}
MAIN = """
int main(int Argc, char **Argv) {{
  void (*Kernels[])(unsigned *, unsigned *, unsigned *, int, int) = {{{names}}};
  int A[6];
  for (int I = 0; I < 6; ++I)
    A[I] = atoi(Argv[I + 1]);
  unsigned *Buffers[3];
  for (auto &Each : Buffers) {{
    cudaMalloc(&Each, 4 * {elements});
    cudaMemset(Each, 0, 4 * {elements});
  }}
  for (int Twice = 0; Twice < 2; ++Twice)
    Kernels[A[0]]<<<A[1], A[2]>>>(Buffers[0], Buffers[A[5]], Buffers[2], A[3], A[4]);
  for (auto Each : Buffers)
    cudaFree(Each);
}}
"""


@dataclass(frozen=True)
class Access:
    action: str
    buffer: int
    index: str
    guard: str


def make_kernel(rng):
    """Accesses mostly share an index, or nearly every kernel would race."""
    usual = [rng.choice(INDICES), rng.choice(INDICES)]
    steps = []
    for _ in range(rng.randint(1, 4)):
        buffer = rng.randrange(2)
        index = usual[buffer] if rng.random() < 0.7 else rng.choice(INDICES)
        steps.append(Access(rng.choice(list(ACTIONS)), buffer, index, rng.choice(GUARDS)))
        steps += rng.choice([[], [], ["barrier"], ["warp"]])
    return steps


def source_of(number, steps):
    def line(step):
        if step in SYNCS:
            return SYNCS[step]
        element = f"{'xy'[step.buffer]}[{step.index.replace('//', '/')}]"
        return f"if ({step.guard}) {ACTIONS[step.action].format(element)};"

    return "\n  ".join(
        [
            f"__global__ void k{number}(unsigned *x, unsigned *y, unsigned *out, int p, int q) {{",
            "int b = blockIdx.x, t = threadIdx.x, n = blockDim.x;",
            "unsigned sum = 0;",
            *map(line, steps),
            "out[b * n + t] = sum;\n}\n",
        ]
    )


def race(one, other):
    (action, block, thread, time), (its_action, its_block, its_thread, its_time) = one, other
    if action == its_action and action in ("read", "flag", "atomic"):
        return False
    if block != its_block:
        return True
    if thread == its_thread or time[0] != its_time[0]:
        return False
    return thread // 32 != its_thread // 32 or time == its_time


def may_hide(one, other, neighbours):
    """Whether `one` is a write that its thread later replaces with the value of `other`."""
    return (one[0], other[0]) == ("write", "flag") and any(
        later[:3] == ("flag", *one[1:3]) and later[3] > one[3] for later in neighbours
    )


def verdicts(steps, blocks, threads, p, q, second):
    """Whether the launch must be reported, and whether it may be."""
    touches, time = defaultdict(list), (0, 0)
    for step in steps:
        if step in SYNCS:
            time = (time[0] + 1, 0) if step == "barrier" else (time[0], time[1] + 1)
            continue
        for b, t in itertools.product(range(blocks), range(threads)):
            names = {"b": b, "t": t, "n": threads, "p": p, "q": q}
            if eval(step.guard, names):
                place = (step.buffer * second, eval(step.index, names))
                touches[place].append((step.action, b, t, time))
    is_racy = False
    for each in touches.values():
        for one, other in itertools.combinations(each, 2):
            if race(one, other):
                is_racy = True
                if not may_hide(one, other, each):
                    return True, True
    return False, is_racy


def make_launch(rng):
    blocks, threads = rng.choice([1, 1, 2, 3]), rng.choice([1, 8, 32, 64, 64])
    p = rng.choice([threads, threads, threads - 1, 2 * threads, blocks, 0])
    return blocks, threads, p, rng.choice([0, 1, 1, 2, 7, 8]), int(rng.random() < 0.85)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kernels", type=int, default=12)
    parser.add_argument("--launches", type=int, default=4)
    parser.add_argument("compiler", nargs="+")
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    kernels = [make_kernel(rng) for _ in range(arguments.kernels)]
    names = ", ".join(f"k{number}" for number in range(len(kernels)))
    counts, failures = [0, 0], 0
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "races.cu"), Path(folder, "races")
        bodies = "".join(itertools.starmap(source_of, enumerate(kernels)))
        source.write_text(bodies + MAIN.format(names=names, elements=ELEMENTS))
        flags = ["--cucheck=race", "-O2", "-w", source, "-o", program]
        subprocess.run([*arguments.compiler, *flags], check=True)
        for (number, steps), _ in itertools.product(enumerate(kernels), range(arguments.launches)):
            launch = make_launch(rng)
            must_report, is_racy = verdicts(steps, *launch)
            command = [program, *map(str, (number, *launch))]
            done = subprocess.run(command, capture_output=True, text=True, timeout=120)
            counts[is_racy] += 1
            is_reported = done.returncode == 86 and "[cucheck-global-race]" in done.stderr
            is_silent = done.returncode == 0 and not done.stderr
            if not (is_racy if is_reported else is_silent and not must_report):
                failures += 1
                print(f"{'missed' if is_racy else 'accused'}: blocks, threads, p, q, y is apart =")
                print(launch, source_of(number, steps), done.stderr, sep="\n")
    print(f"{counts[1]} racy launches, {counts[0]} race-free ones, {failures} failures")
    sys.exit(failures != 0)


if __name__ == "__main__":
    main()
