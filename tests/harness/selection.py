"""The pytest plugin that chooses which tests run. tests/README.md explains the markers.

The harness imports this module before pytest loads it, hence: PYTEST_DONT_REWRITE
"""

import os

import pytest

from harness import ROOT
from harness.sanitizers import applies, built_with_sanitizers

# A test with any of these markers runs only under --all or --rest.
BEYOND_DEFAULT = ("toolchains", "root", "slow", "system")
MARKERS_BY_DIRECTORY = {"tests/e2e/spirv": "toolchains", "tests/system": "system"}
LEFT_OUT = pytest.StashKey[int]()

_running = None


def require(marker):
    """Fails the running test if it lacks the marker, so the default set stays free of the need."""
    if _running and not any(map(_running.get_closest_marker, (marker, "system"))):
        pytest.fail(f"this test needs @pytest.mark.{marker}")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run what the default set leaves out")
    parser.addoption("--rest", action="store_true", help="run only what the default set leaves out")


def pytest_itemcollected(item):
    for directory, marker in MARKERS_BY_DIRECTORY.items():
        if item.path.is_relative_to(ROOT / directory):
            item.add_marker(marker)
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    if any(getattr(parameter, "needs_toolchains", False) for parameter in parameters):
        item.add_marker("toolchains")


def is_default(item):
    return not any(map(item.get_closest_marker, BEYOND_DEFAULT))


def keep(config, items, condition):
    """Deselects the tests that do not meet the condition, and returns their number."""
    others = [item for item in items if not condition(item)]
    config.hook.pytest_deselected(items=others)
    items[:] = filter(condition, items)
    return len(others)


@pytest.hookimpl(trylast=True)  # after -k and -m, so that the count is of tests that were asked for
def pytest_collection_modifyitems(config, items):
    sanitizers = built_with_sanitizers(config.getoption("build_dir"))
    keep(config, items, lambda item: applies(item, sanitizers))
    if config.getoption("rest"):
        keep(config, items, lambda item: not is_default(item))
    elif not config.getoption("all"):
        config.stash[LEFT_OUT] = keep(config, items, is_default)
        if hasattr(config, "workeroutput"):
            config.workeroutput["left_out"] = config.stash[LEFT_OUT]
    # The longest tests start first, so that no core is idle while the last of them ends.
    items.sort(key=lambda item: not any(map(item.get_closest_marker, ("slow", "xdist_group"))))


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    """Under xdist only the workers collect tests."""
    node.config.stash[LEFT_OUT] = getattr(node, "workeroutput", {}).get("left_out", 0)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    global _running
    _running = item
    if item.get_closest_marker("root") and os.geteuid() != 0:
        pytest.skip("needs root")


def pytest_terminal_summary(terminalreporter, config):
    if count := config.stash.get(LEFT_OUT, 0):
        terminalreporter.write_line(
            f"{count} more tests need other toolchains, root or minutes; --all runs them too"
        )
