"""Fails the test in which an error is reported, and lets the session go on."""

import os
from collections.abc import Generator
from typing import Any

import pytest

from cucheck import runtime

WARNINGS = "cucheck warnings"

# A child process loads the plugin by itself, if it can.
_others = [name for name in os.environ.pop("PYTEST_PLUGINS", "").split(",") if name != __name__]
if any(_others):
    os.environ["PYTEST_PLUGINS"] = ",".join(_others)

# A conftest.py may launch kernels before pytest calls any hook.
runtime.hold_reports()


# It is the outermost wrapper, so that it has the last word, also over `xfail`.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    result: pytest.TestReport = (yield).get_result()
    reports = runtime.collect_reports()
    text = "".join(report.text for report in reports)
    if any(report.is_error for report in reports):
        if result.failed:
            text += f"\nThe test also failed by itself:\n{result.longreprtext}"
        result.outcome, result.longrepr = "failed", text
        vars(result).pop("wasxfail", None)
    elif reports:
        result.sections.append((WARNINGS, text))


def pytest_terminal_summary(terminalreporter: "pytest.TerminalReporter") -> None:
    """pytest shows the sections only of tests that fail."""
    for results in terminalreporter.stats.values():
        for result in results:
            if isinstance(result, pytest.TestReport) and not result.failed:
                for title, text in result.get_sections(WARNINGS):
                    terminalreporter.section(f"{title} in {result.nodeid}")
                    terminalreporter.write(text)
