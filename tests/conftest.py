"""Options and fixtures for every end-to-end test."""

import os
import resource
import signal
import tempfile
from pathlib import Path

import pytest

from harness import ROOT
from harness.process import adopt_orphans, children, reap_children, run
from harness.product import Product, Server, User
from harness.programs import build, source_of
from harness.sanitizers import SanitizerLog
from harness.selection import require
from harness.toolchain import CACHE, Clang, clang_versions

pytest_plugins = ["harness.safety", "harness.selection"]


def pytest_addoption(parser):
    parser.addoption("--build-dir", type=Path, default=ROOT / "build-release", help="tree to test")
    parser.addoption("--full", action="store_true", help="use full sizes, such as a 4.5 GiB array")


def pytest_configure():
    adopt_orphans()
    # A shell starts background jobs with SIGINT ignored, and the programs would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Many tests end in abort().
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true" and not item.get_closest_marker("gpu"):
        report.outcome = "failed"
        report.longrepr = f"under CI only a test that needs a GPU may skip: {report.longrepr}"


@pytest.fixture(scope="session")
def full(pytestconfig):
    return pytestconfig.getoption("full")


@pytest.fixture(scope="session")
def product(pytestconfig):
    product = Product(pytestconfig.getoption("build_dir"))
    assert product.client.exists(), f"{product.client} is missing: scripts/test builds it"
    return product


@pytest.fixture(params=clang_versions(19, 22, 23), ids="clang{}".format)
def clang(request):
    """Runs the test once for each way in which clang lays out maps, entries and arguments."""
    return Clang(request.param)


@pytest.fixture
def clang19():
    """For tests to which the compiler makes no difference."""
    return Clang(19)


@pytest.fixture
def smoke(clang19):
    """A small program that offloads, and prints SMOKE_OUTPUT."""
    return build(clang19, "smoke.c")


@pytest.fixture
def lifetimes(clang19):
    return clang19.build(source_of("lifetimes.c"))


@pytest.fixture
def new_user(product, tmp_path_factory):
    """Makes users. Their processes must end by themselves, and with no sanitizer report."""
    sanitizers = SanitizerLog(tmp_path_factory.mktemp("sanitizers"))
    earlier = children(os.getpid())
    # Not under pytest's directory, whose long path leaves no room for the name of a local socket.
    with tempfile.TemporaryDirectory(prefix="omr-") as homes:

        def make(name, tree=product):
            return User(tree, Path(homes, name), sanitizers.env)

        yield make
        survivors = reap_children(spared=earlier, timeout=10)
    if reports := sanitizers.reports():
        pytest.fail(reports, pytrace=False)
    assert not survivors, f"still running after the test: {survivors}"


@pytest.fixture
def user(new_user):
    return new_user("user")


@pytest.fixture
def pocl(user):
    """The variables with which a server finds PoCL."""
    require("toolchains")
    prefix = CACHE / "toolchains/pocl"
    if not (prefix / "complete").exists():
        pytest.skip("PoCL is missing: scripts/install-toolchains sets it up, and needs micromamba")
    return {
        "OCL_ICD_VENDORS": prefix / "etc/OpenCL/vendors",
        # LLVM gives a thread a signal stack of its own, which ASan would try to unmap.
        "ASAN_OPTIONS": user.env["ASAN_OPTIONS"] + ":use_sigaltstack=0",
    }


@pytest.fixture
def start_server(new_user, user):
    """Starts servers that `user` may use. With `backend=None` one offers what it finds."""
    servers = []

    def start(backend="host", env=None, user=user, options=(), **placement):
        admin = new_user(f"admin{len(servers)}", user.product)
        servers.append(Server(admin, user, backend, env, options, **placement))
        return servers[-1]

    yield start
    for result in [server.stop() for server in servers]:
        print(result)
        result.succeeded()


@pytest.fixture
def server(start_server):
    """A server with one `host` device."""
    return start_server()


@pytest.fixture
def real_time_server(start_server):
    """For kernels that only sleep, whose times other tests would otherwise make erratic."""
    real_time = ["chrt", "--rr", "1"]
    # Where that policy is not allowed, the tests still pass unless the machine is busy.
    return start_server(enter=real_time if run(*real_time, "true").status == 0 else [])
