"""Checks that each link between the Markdown files leads to a file and a heading.

check_links.py ROOT
"""

import re
import sys
from pathlib import Path

FOLDERS = ("bench", "docs", "examples", "test")
CODE_BLOCK = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)
CODE_SPAN = re.compile(r"`[^`]*`")
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)
RELATIVE_LINK = re.compile(r"\]\((?!\w+:)([^)\s]+)\)")


def prose(page: Path) -> str:
    return CODE_BLOCK.sub("", page.read_text())


def anchors(page: Path) -> set[str]:
    """Returns the anchors that GitHub gives to the headings of a page."""
    headings = HEADING.findall(prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page: Path) -> list[tuple[Path, str]]:
    """Returns the file and the anchor of each link that stays within the project."""
    found = (link.partition("#") for link in RELATIVE_LINK.findall(CODE_SPAN.sub("", prose(page))))
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in found]


def main(root: Path) -> None:
    pages = [
        *root.glob("*.md"),
        *(page for name in FOLDERS for page in root.glob(f"{name}/**/*.md")),
    ]
    problems = []
    for page in sorted(pages):
        for target, anchor in links(page):
            if not target.exists():
                problems.append(f"{page.relative_to(root)}: there is no {target}")
            elif anchor and anchor not in anchors(target):
                problems.append(f"{page.relative_to(root)}: {target.name} has no #{anchor}")
    listed = {target for target, _ in links(root / "README.md")}
    unlisted = sorted(set(root.glob("docs/*.md")) - listed)
    problems += [f"README.md: no link leads to docs/{page.name}" for page in unlisted]
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
