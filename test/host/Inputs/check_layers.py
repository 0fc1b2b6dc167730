"""Lists the #include lines of the host runtime that go against its layers: check_layers.py ROOT"""

import re
import sys
from pathlib import Path

LAYERS = ["support", "report", "core", "checks", "entry"]


def problem(source: Path, included: Path) -> str | None:
    """Both paths are relative to runtime/host."""
    if source.parts[0] not in LAYERS or included.parts[0] not in LAYERS:
        return "is in no layer"
    if LAYERS.index(included.parts[0]) > LAYERS.index(source.parts[0]):
        return "is in a higher layer"
    # Only the files at the top of checks/ know of more than one check.
    is_in_check = source.parts[0] == "checks" and source.parent.name != "checks"
    if is_in_check and included.parts[0] == "checks" and included.parts[1] != source.parts[1]:
        return "is outside this check's folder"
    return None


def main(root: Path) -> None:
    problems = []
    for path in sorted(each for each in root.rglob("*") if each.is_file()):
        source = path.relative_to(root)
        for name in re.findall(r'^#include "(?!cucheck/)(.+)"', path.read_text(), re.MULTILINE):
            if found := problem(source, Path(name)):
                problems.append(f"{source}: {name} {found}")
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
