"""Follows pages of the manual as a reader would, and compares the output with what they show.

A c++ block whose first line is `// NAME.cu` is saved under that name. A diff block changes the
file that was saved last. The lines of a console block that start with `$ ` are run.

Reports are compared by their kinds and lines, not by their words: which thread is caught first
differs between devices. All other output must be as shown.
"""

import argparse
import re
import shlex
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"^```(\S+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FILE_NAME = re.compile(r"// (\w+\.cu)\n")
HEADLINE = re.compile(r"^(\S+:\d+:)\d+: (?:error|warning): .* \[cucheck-(.+)\]$", re.MULTILINE)


def agrees(shown: str, stdout: str, stderr: str) -> bool:
    reports = HEADLINE.findall(shown)
    if not reports:
        return shown == stdout + stderr
    # Either side of a race can get the headline, so the line may be in a note.
    return (
        shown[: shown.index(reports[0][0])] == stdout
        and [kind for _, kind in reports] == [kind for _, kind in HEADLINE.findall(stderr)]
        and all(line in stderr for line, _ in reports)
    )


class Session:
    def __init__(self, work: Path, compiler: list[str]) -> None:
        work.mkdir(parents=True, exist_ok=True)
        self.work = work
        self.source = work / "app.cu"
        device = "cpu" if "--device=cpu" in compiler else "gpu"
        self.setup = f'cucheck++() {{ {shlex.join(compiler)} "$@"; }}; DEVICE={device}'
        self.status = 0
        self.commands = 0
        self.problems: list[str] = []

    def patch(self, diff: str) -> None:
        lines = diff.splitlines(keepends=True)
        before, after = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        text = self.source.read_text()
        if text.count(before) != 1:
            sys.exit(f"this change must match {self.source.name} in exactly one place:\n{diff}")
        self.source.write_text(text.replace(before, after))

    def run(self, step: re.Match[str]) -> str:
        """Returns the command with its real output."""
        command, shown = step.groups()
        script = f"{self.setup}; (exit {self.status}); {command}"
        result = subprocess.run(
            ["bash", "-c", script], cwd=self.work, capture_output=True, text=True, check=False
        )
        self.status = result.returncode
        self.commands += 1
        given = f"$ {command}\n{result.stdout}{result.stderr}"
        if not agrees(shown, result.stdout, result.stderr):
            self.problems.append(f"the page shows\n{step[0]}but the command gives\n{given}")
        return given

    def follow(self, block: re.Match[str]) -> str:
        """Returns the block, with the real output if it has commands."""
        language, text = block.groups()
        if language == "c++" and (name := FILE_NAME.match(text)):
            self.source = self.work / name[1]
            self.source.write_text(text)
        elif language == "diff":
            self.patch(text)
        elif language == "console":
            text = COMMAND.sub(self.run, text)
        return f"```{language}\n{text}```"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", help="write the output into the page")
    parser.add_argument("page", type=Path)
    parser.add_argument("work", type=Path, help="a folder to build in")
    parser.add_argument("compiler", nargs=argparse.REMAINDER, help="cucheck++ and its flags")
    options = parser.parse_args()

    session = Session(options.work, options.compiler)
    text = BLOCK.sub(session.follow, options.page.read_text())
    if not session.commands:
        sys.exit(f"{options.page} has no command to run")
    if options.update:
        options.page.write_text(text)
    else:
        sys.exit("\n".join(session.problems) or None)


if __name__ == "__main__":
    main()
