"""Runs each bug of a test by itself: each_bug.py SOURCE PROGRAM...

A comment `// Scenario: kind: text` says that the scenario's bug gives just one
error, of that kind, and that the report contains the text. {{...}} is a regex.
"""

import re
import subprocess
import sys
from pathlib import Path

source = Path(sys.argv[1]).read_text()
bugs = re.findall(r"^// ([A-Z][a-z]\w*): ([a-z-]+): (.*)$", source, re.MULTILINE)
problems = [] if bugs else ["found no bugs"]
for program in sys.argv[2:]:
    for name, kind, text in bugs:
        done = subprocess.run([program, name], capture_output=True, text=True, timeout=120)
        parts = re.split(r"{{(.*?)}}", text)
        pattern = "".join(part if i % 2 else re.escape(part) for i, part in enumerate(parts))
        kinds = re.findall(r"\[cucheck-([a-z-]+)\]", done.stderr)
        if done.returncode != 86 or kinds != [kind] or not re.search(pattern, done.stderr):
            problems.append(f"{program} {name}: status {done.returncode}\n{done.stderr}")
sys.exit("\n".join(problems) or None)
