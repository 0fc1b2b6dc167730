"""Interprets a kernel, to fit its arrays to it and to find launches with one bad site."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from random import Random

from expressions import ARGUMENTS, FUNCTIONS, POSITION, SHAPE, TABLE, Unsuitable
from kernels import random_kernel
from model import (
    ALLOCATED,
    BIASED,
    OFFSET,
    PER_BLOCK,
    PER_THREAD,
    SIZED_AT_LAUNCH,
    Array,
    Kernel,
    Launch,
    Site,
    Space,
)

MAX_STEPS = 3000
MAX_INDEX = 2000

# For each site and array, the threads (block x and y, thread x and y) that touch each index.
Trace = dict[tuple[Site, Array], dict[int, set[tuple[int, ...]]]]


@dataclass
class Bug:
    launch: Launch
    site: Site
    array: Array


@dataclass
class Case:
    kernel: Kernel
    # None is clean if the bug is in the size of a variable.
    clean: list[Launch]
    bugs: list[Bug]
    # A launch that computes with an array which nothing has written.
    unwritten: Launch | None = None


class Interpreter:
    def __init__(self, kernel: Kernel) -> None:
        self.sites = kernel.sites
        parameters = ", ".join(each.python for each in (*SHAPE, *POSITION, *ARGUMENTS))
        scope = {**FUNCTIONS, "Table": TABLE, "touch": self.touch, "tick": self.tick}
        exec("\n".join([f"def run({parameters}):", *kernel.python]), scope)
        self.run_thread = scope["run"]

    def tick(self) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise Unsuitable

    def touch(self, number: int, which: int, index: int) -> None:
        if abs(index) > MAX_INDEX:
            raise Unsuitable
        site = self.sites[number]
        self.trace[site, site.arrays[which]][index].add(self.thread)

    def run(self, launch: Launch) -> Trace:
        self.steps = 0
        self.trace: Trace = defaultdict(lambda: defaultdict(set))
        for thread in product(*map(range, launch.shape)):
            self.thread = thread
            self.run_thread(*launch.shape, *thread, *launch.arguments)
        return self.trace


def random_launch(rng: Random) -> Launch:
    shape = rng.randint(1, 3), rng.choice([1, 1, 1, 2]), rng.randint(1, 9), rng.choice([1, 1, 2])
    limits = (-3, 6), (0, 12), (0, 6), (1, 4), (-2, 9)
    return Launch(shape, tuple(rng.randint(*each) for each in limits))


def fit_arrays(rng: Random, kernel: Kernel, traces: list[Trace]) -> None:
    for array in kernel.arrays:
        used = [i for t in traces for (_, each), at in t.items() if each is array for i in at]
        if not used:
            raise Unsuitable
        array.indices = range(min(used), max(used) + 1)
        is_scarce = array.space in (*PER_THREAD, Space.CONSTANT)
        if len(array.indices) > (48 if is_scarce else 500):
            raise Unsuitable
        if array.space in BIASED:
            # Allocations start at multiples of 256 bytes, so some of these hit one.
            distance = rng.choice([1, rng.randint(2, 600), 64 * rng.randint(1, 16)])
            array.offset = rng.choice([-distance, -distance, len(array.indices) + distance])
        elif array.space == Space.INTERIOR or (array.space in OFFSET and rng.random() < 0.5):
            array.offset = -min(used) if 0 in array.indices else rng.randrange(len(array.indices))


def is_contended(array: Array, trace: Trace) -> bool:
    """Whether two threads touch one element."""
    if array.space in PER_THREAD:
        return False
    owners: dict[tuple[int, ...], tuple[int, ...]] = {}
    for (_, each), touched in trace.items():
        for index, threads in touched.items() if each is array else ():
            for thread in threads:
                element = (index, *thread[:2]) if array.space in PER_BLOCK else (index,)
                if owners.setdefault(element, thread) != thread:
                    return True
    return False


def remove_races(rng: Random, kernel: Kernel, traces: list[Trace]) -> None:
    """An array that threads share is only read, or only added to atomically."""
    for array in kernel.arrays:
        if array.space == Space.CONSTANT or any(is_contended(array, each) for each in traces):
            sites = [site for site in kernel.sites if array in site.arrays]
            is_counter = (
                array.element == "unsigned"
                and array.space != Space.CONSTANT
                and all(len(site.arrays) == 1 for site in sites)
                and rng.random() < 0.7
            )
            for site in sites:
                site.action = "atomic" if is_counter else "read"


def only_bug(launch: Launch, trace: Trace) -> Bug | None:
    bad = [
        Bug(launch, site, array)
        for (site, array), touched in trace.items()
        if any(index not in launch.indices(array) for index in touched)
    ]
    if len(bad) != 1:
        return None
    # A biased pointer may be the neighbour's that it points into, so its bug must miss that.
    site, array = bad[0].site, bad[0].array
    is_sure = array.space not in BIASED or launch.indices(array).stop in trace[site, array]
    return bad[0] if is_sure else None


def left_unwritten(kernel: Kernel, launch: Launch, trace: Trace) -> Launch | None:
    for _, array in trace:
        sites = [site for site in kernel.sites if array in site.arrays]
        if array.space in ALLOCATED and all(site.action == "read" for site in sites):
            return replace(launch, unwritten=array)
    return None


def shortened(arrays: list[Array], launch: Launch) -> Iterator[Launch]:
    for array in arrays:
        if len(array.indices) > (1 if array.space in BIASED else array.offset + 1):
            yield replace(launch, resized=(array, array.indices[:-1]))
        if len(array.indices) > 1 and (array.offset or array.space not in SIZED_AT_LAUNCH):
            yield replace(launch, resized=(array, array.indices[1:]))


def nudged(launch: Launch) -> Iterator[Launch]:
    def change(values: tuple[int, ...], at: int, by: int) -> tuple[int, ...]:
        return (*values[:at], values[at] + by, *values[at + 1 :])

    for at in range(len(SHAPE)):
        yield replace(launch, shape=change(launch.shape, at, 1))
    for at, by in product(range(len(ARGUMENTS)), (1, -1)):
        # Those that count trips or steps stay natural numbers.
        if by > 0 or launch.arguments[at] != 0:
            yield replace(launch, arguments=change(launch.arguments, at, by))


def try_case(rng: Random, name: str, space: Space) -> Case:
    kernel = random_kernel(rng, name, space)
    interpreter = Interpreter(kernel)
    clean = [random_launch(rng) for _ in range(rng.randint(1, 3))]
    traces = [interpreter.run(launch) for launch in clean]
    fit_arrays(rng, kernel, traces)
    remove_races(rng, kernel, traces)

    def short_by_one(arrays: list[Array]) -> list[Bug]:
        pairs = zip(clean, traces, strict=True)
        found = [only_bug(short, t) for each, t in pairs for short in shortened(arrays, each)]
        return [bug for bug in found if bug]

    declared = short_by_one([a for a in kernel.arrays if a.space not in SIZED_AT_LAUNCH])
    if declared and rng.random() < 0.25:
        bug = rng.choice(declared)
        bug.array.indices = bug.launch.indices(bug.array)
        return Case(kernel, [], [bug])

    bugs = short_by_one([a for a in kernel.arrays if a.space in SIZED_AT_LAUNCH])[:2]
    for launch in nudged(rng.choice(clean)):
        with suppress(Unsuitable):
            if bug := only_bug(launch, interpreter.run(launch)):
                bugs.append(bug)
    bugs = rng.sample(bugs, min(len(bugs), 3))
    return Case(kernel, clean, bugs, left_unwritten(kernel, clean[0], traces[0]))


def random_cases(seed: int, count: int) -> list[Case]:
    """The kernels take turns in the space of their first array, so that each space occurs."""
    rng = Random(seed)
    spaces = list(Space)
    cases: list[Case] = []
    while len(cases) < count:
        with suppress(Unsuitable):
            cases.append(try_case(rng, f"kernel{len(cases)}", spaces[len(cases) % len(spaces)]))
    return cases
