"""Builds one program at one optimisation level, and holds it to what the interpreter expects."""

import os
import re
import shlex
import subprocess
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

from cases import Bug, Case
from source import command

# After this many launches, a kernel's fast version may run.
WARM_UP = 5
ERROR_STATUS = 86
PLAIN_CHECKS = "-fplugin-arg-cucheck-plain-checks"
ALL_CHECKS = "--cucheck=memory,init,race"
# Those checks may change which multiplies and adds are fused.
NO_FUSION = "-ffp-contract=off"
# Only against a hang. On a GPU that other tests share, each launch waits for its turn.
TIMEOUT_SECONDS = 600
HEADLINE = re.compile(r"^(?:.*?:(\d+):(?:\d+:)? )?.*\[cucheck-([a-z-]+)\]$", re.MULTILINE)


def warm_up(case: Case) -> str:
    return "".join(command(case.kernel, each) for each in islice(cycle(case.clean), WARM_UP))


class Trial:
    def __init__(
        self, cases: list[Case], source: Path, compiler: list[str], level: str, halts: int
    ) -> None:
        self.halts = halts
        self.has_hung = False
        self.cases = cases
        self.source = source
        self.compiler = [*compiler, *level.split(), "-fverify-intermediate-code"]
        self.stem = source.with_name(level.replace(" ", "").lstrip("-"))
        self.is_optimized = not level.startswith("-O0")
        self.failures: list[str] = []
        self.counts: Counter[str] = Counter()
        numbered = enumerate(source.read_text().splitlines(), 1)
        self.lines = {text.rpartition("// ")[2]: number for number, text in numbered}

    def build(self, suffix: str, *flags: str) -> Path | None:
        program = self.stem.with_suffix(suffix)
        words = [*self.compiler, *flags, "-w", str(self.source), "-o", str(program)]
        result = subprocess.run(words, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            return program
        self.failures.append(f"{shlex.join(words)}\n{result.stderr[:4000]}")
        return None

    def start(
        self, program: Path, launches: str, options: str
    ) -> subprocess.CompletedProcess[str] | None:
        if self.has_hung:
            return None
        try:
            return subprocess.run(
                [program],
                input=launches,
                env={**os.environ, "CUCHECK_OPTIONS": options},
                capture_output=True,
                text=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            self.has_hung = True
            self.fail(program, launches, options, f"still running after {TIMEOUT_SECONDS} s")
            return None

    def execute(self, program: Path, launches: str, options: str, bugs: list[Bug]) -> str:
        """Expects a report for each of the bugs, and no other. Returns the output."""
        result = self.start(program, launches, options)
        if not result:
            return ""
        expected = {(self.lines[bug.site.name], bug.array.report_kind) for bug in bugs}
        found = {(int(line or 0), kind) for line, kind in HEADLINE.findall(result.stderr)}
        if found != expected or result.returncode != (ERROR_STATUS if bugs else 0):
            self.fail(
                program,
                launches,
                options,
                f"status {result.returncode}, missed {sorted(expected - found)}, "
                f"unexpected {sorted(found - expected)}",
            )
        self.counts["proved launches"] += (result.stdout + result.stderr).count("with its proof")
        self.counts["reports"] += len(found & expected)
        return result.stdout

    def fail(self, program: Path, launches: str, options: str, problem: str) -> None:
        saved = self.stem.with_suffix(f".{len(self.failures)}.txt")
        saved.write_text(launches)
        self.failures.append(f"CUCHECK_OPTIONS={options} {program} < {saved}\n  {problem}")

    def compare_results(self, checked: Path, unchecked: Path) -> None:
        launches = "".join(
            warm_up(case) + command(case.kernel, launch, in_graph)
            for case in self.cases
            for launch in case.clean
            for in_graph in (False, True)
        )
        expected = self.execute(unchecked, launches, "", []).splitlines()
        for options in ("verbosity=1", "halt_on_error=0"):
            found = self.execute(checked, launches, options, []).splitlines()
            if found != expected or len(found) != launches.count("\n"):
                kernels = sorted({line.split()[0] for line in set(found) ^ set(expected)})
                self.fail(checked, launches, options, f"results differ in {kernels}")
            self.counts["clean launches"] += len(found)

    def expect_reports(self, checked: Path) -> None:
        # A site is reported once, so a process has one bug of each kernel.
        for turn in range(max(len(case.bugs) for case in self.cases)):
            bugs = [(case, case.bugs[turn]) for case in self.cases if turn < len(case.bugs)]
            first = [command(case.kernel, bug.launch) for case, bug in bugs]
            late = [warm_up(case) + command(case.kernel, bug.launch) for case, bug in bugs]
            graph = [command(case.kernel, bug.launch, in_graph=True) for case, bug in bugs]
            for launches in (first, late, graph):
                self.execute(checked, "".join(launches), "halt_on_error=0", [b for _, b in bugs])
            for launches, (_, bug) in islice(zip(late, bugs, strict=True), self.halts):
                self.execute(checked, launches, "halt_on_error=1", [bug])

    def try_all_checks(self, checked: Path) -> None:
        """A launch that is off by one may also race, so only the short arrays are tried."""
        short = {
            case.kernel.name: (command(case.kernel, bug.launch), bug)
            for case in self.cases
            for bug in case.bugs
            if bug.launch.resized
        }
        launches = "".join(launch for launch, _ in short.values())
        self.execute(checked, launches, "halt_on_error=0", [bug for _, bug in short.values()])
        unwritten = [command(case.kernel, case.unwritten) for case in self.cases if case.unwritten]
        for launch in unwritten[: self.halts]:
            if result := self.start(checked, launch, ""):
                kinds = [kind for _, kind in HEADLINE.findall(result.stderr)]
                if kinds != ["uninitialized-read"] or result.returncode != ERROR_STATUS:
                    self.fail(checked, launch, "", f"an unwritten array gave {kinds}")
                self.counts["unwritten arrays"] += 1

    def run(self, with_all_checks: bool) -> None:
        checked = self.build(".checked")
        unchecked = self.build(".unchecked", "--cucheck=none")
        # The optimised placement is held to the same results and reports as the plain one.
        plain = self.build(".plain", PLAIN_CHECKS) if self.is_optimized else None
        for program in (checked, plain):
            if program and unchecked:
                self.compare_results(program, unchecked)
                self.expect_reports(program)
        if not with_all_checks:
            return
        thorough = self.build(".all", ALL_CHECKS, NO_FUSION)
        unfused = self.build(".unfused", "--cucheck=none", NO_FUSION)
        if thorough and unfused:
            self.compare_results(thorough, unfused)
            self.try_all_checks(thorough)
