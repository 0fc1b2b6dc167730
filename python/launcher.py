#!/usr/bin/env python3
"""PREFIX/bin/cucheck: runs the package in PREFIX/share/cucheck/python."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.dont_write_bytecode = True
    sys.path[0] = str(Path(__file__).resolve().parent.parent / "share/cucheck/python")
    from cucheck.cli import main

    sys.exit(main())
