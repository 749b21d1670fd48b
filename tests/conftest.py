import signal

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

LIVE_FIXTURES = {"bench", "cluster", "gpus"}
"""A test that uses one of these starts real jobs, so it is slow without saying so."""


def pytest_addoption(parser):
    parser.addoption(
        "--require-tools",
        action="store_true",
        help='fail a test that would skip with a reason that holds "needs", such as root or a launcher',
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if LIVE_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--require-tools") and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        if "needs" in reason or "could not import" in reason:
            report.outcome, report.longrepr = "failed", f"--require-tools forbids this skip. {reason}"
    return report


@pytest.fixture(scope="session")
def rules():
    from nccl_doctor.engine.load import load_rules

    return load_rules()
