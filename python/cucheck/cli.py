"""Reads the command line of `cucheck`."""

import argparse

from cucheck import run
from cucheck.installation import PREFIX, REPORTER, become


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cucheck",
        description="To check a C++ program, compile it with cucheck++ and run it. "
        "For PyTorch, use `cucheck run python3 SCRIPT`.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    runner = add_command("run", "run a command, and check every kernel that it compiles")
    runner.add_argument(
        "--cucheck", default="memory", metavar="LIST", help="the checks, as for cucheck++"
    )
    runner.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND...")
    add_command("doctor", "test this installation, and name the fix for whatever is missing")
    add_command("prefix", "print the folder that holds cucheck's bin, include, lib and share")
    report = add_command("report", "merge the JSON Lines logs of many processes, without repeats")
    report.add_argument("paths", nargs="+", metavar="PATH", help="a log, or a folder of logs")
    report.add_argument("--format", choices=["text", "sarif"], default="text")
    return parser


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_args()
    if arguments.command == "run":
        command = arguments.words[1:] if arguments.words[:1] == ["--"] else arguments.words
        if not command:
            parser.error("run needs a command, as in `cucheck run python3 train.py`")
        return run.main(arguments.cucheck, command)
    if arguments.command == "doctor":
        # Importing it would double the start of `cucheck run`.
        from cucheck import doctor

        return doctor.main()
    if arguments.command == "report":
        become(REPORTER, arguments.format, *arguments.paths)
    print(PREFIX)
    return 0
