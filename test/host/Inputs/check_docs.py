"""Compares the tables in the docs with Options.def and Kinds.def: check_docs.py ROOT"""

import re
import sys
from pathlib import Path

Rows = set[tuple[str, str]]


def documented(page: Path, heading: str) -> Rows:
    """Returns the first two cells of each row of the table under a heading."""
    section = page.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    section = re.sub(r"\[(`[^`]+`)\]\([^)]+\)", r"\1", section)  # A link counts as its text.
    return set(re.findall(r"^\| `([^`]+)` \| `?([^|`]*)`? \|", section, re.MULTILINE))


def options(root: Path) -> Rows:
    text = (root / "runtime/host/support/Options.def").read_text()
    rows = re.findall(r'^CUCHECK_OPTION\([^"]+"(\w+)",\s+"?([^",]*)', text, re.MULTILINE)
    return {(name, {"true": "1", "false": "0"}.get(value, value)) for name, value in rows}


def kinds(root: Path) -> Rows:
    text = (root / "runtime/include/cucheck/abi/Kinds.def").read_text()
    rows = re.findall(r'^CUCHECK_\w*KIND\(\w+, "(.+)", (\w+)', text, re.MULTILINE)
    return {(tag, severity.lower()) for tag, severity in rows}


def compare(page: Path, heading: str, defined: Rows) -> list[str]:
    listed = documented(page, heading)
    return [f"{page.name} lacks {row}" for row in sorted(defined - listed)] + [
        f"{page.name} has {row}, which is not defined" for row in sorted(listed - defined)
    ]


def main(root: Path) -> None:
    problems = compare(root / "docs/options.md", "Options", options(root))
    problems += compare(root / "docs/reports.md", "Kinds", kinds(root))
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
