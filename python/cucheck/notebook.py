"""In Jupyter and IPython: shows each report in its cell, and keeps the kernel alive."""

import sys
from types import ModuleType
from typing import Any

from cucheck import runtime


def show_reports(_result: object) -> None:
    for report in runtime.collect_reports():
        print(report.text, end="", file=sys.stderr, flush=True)


def adapt(interactiveshell: ModuleType) -> None:
    """Merely importing IPython changes nothing: many scripts do."""
    init_events = interactiveshell.InteractiveShell.init_events

    def init_events_and_watch(shell: Any) -> None:
        init_events(shell)
        runtime.hold_reports()
        shell.events.register("post_run_cell", show_reports)

    interactiveshell.InteractiveShell.init_events = init_events_and_watch
