"""Checks the direction of the #include lines in the device passes: check_layers.py PLUGIN"""

import re
import sys
from pathlib import Path

BASE = ["common/", "cucheck/abi/", "llvm/"]
MODEL = [*BASE, "device/model/"]
CORE = [*MODEL, "device/core/"]
# The checks that build on shadow memory.
SHADOWED = {"global", "init", "race", "warp"}


def allowed(folder: tuple[str, ...]) -> list[str]:
    if folder[0] == "ptx":
        return ["llvm/", "ptx/"]
    if folder[1] == "model":
        return [*MODEL, "ptx/"]
    if folder[1] == "core":
        return CORE
    name = folder[2]
    shadow = ["device/checks/shadow/"] if name in SHADOWED else []
    return [*CORE, "device/checks/Checks.h", f"device/checks/{name}/", *shadow]


plugin = Path(sys.argv[1])
folders = ("ptx", "device/model", "device/core", "device/checks/*")
files = [path for folder in folders for path in plugin.glob(f"{folder}/**/*.[hc]*")]
problems = [] if len(files) > len(folders) else ["found no sources"]
for path in files:
    name, text = path.relative_to(plugin), path.read_text()
    for header in re.findall(r'#include "(.*)"', text):
        if not header.startswith(tuple(allowed(name.parts))):
            problems.append(f"{name} includes {header}")
    if "getAsmString" in text and name.name != "AssemblyEffects.cpp":
        problems.append(f"{name} reads inline PTX; ask effectsOf")
sys.exit("\n".join(problems) or None)
