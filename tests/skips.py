"""`pytest -p tests.skips` turns every skip into a failure, unless it is expected here. CI runs the tests that way.

A missing PulseAudio, museval or `neural` extra is never expected, since .ci/run installs them.
"""

import os
from pathlib import Path

import pytest

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"
EXPECTED = {
    # The recordings may not be redistributed, so a clone that has no copy beside it cannot get them.
    "STEM_WORKBENCH_CORPUS is not set": not CORPUS.is_dir(),
    # Windows lacks what these tests are about.
    "Windows cannot send Ctrl+C to one process": os.name == "nt",
    "Windows cannot make these inputs": os.name == "nt",
    "Windows forbids these names": os.name == "nt",
    "needs links and names that are not Unicode": os.name == "nt",
    "needs POSIX permissions and pipes": os.name == "nt",
    "could not import 'resource': No module named 'resource'": os.name == "nt",
}
"""The reason that a skip gives, and whether this machine is one where it is expected."""


def fail_if_unexpected(report):
    if report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if not EXPECTED.get(reason):
            report.outcome = "failed"
            report.longrepr = f"tests/skips.py does not expect this skip: {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_unexpected((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    """A module can skip as a whole while it is collected."""
    return fail_if_unexpected((yield))
