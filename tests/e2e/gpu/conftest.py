"""Fixtures that put a fake driver or the real libcuda under our server, or under stock."""

import itertools

import pytest

from harness.gpu import DriverLog
from harness.selection import require
from harness.system.nvidia import MockNode
from harness.toolchain import Clang


@pytest.fixture
def fake_driver(product, tmp_path):
    """Gives a fresh log, and the variables that load a fake driver with these FAKE_* settings."""
    numbers = itertools.count()

    def make(gpu, **settings):
        if gpu.backend == "cuda":
            require("toolchains")  # The fake libcuda is built only where cuda.h is installed.
        directory = product.prefix / "tests/fake_drivers"
        library = directory / ("libcuda.so" if gpu.backend == "cuda" else "libhsa-runtime64.so")
        if not library.exists():
            pytest.skip(f"{library} was not built: CMake has said which header it lacks")
        # Only this vendor's, in a directory of its own.
        libraries = tmp_path / f"driver{next(numbers)}"
        libraries.mkdir()
        for name in (library.name, library.name + ".1"):
            (libraries / name).symlink_to(library)
        log = DriverLog(libraries / "log")
        settings = {"log": log.path, "architecture": gpu.architecture, **settings}
        env = {f"FAKE_{name.upper()}": value for name, value in settings.items()}
        # A real driver has no settings of this kind, and no log.
        needs = ("env=FAKE_*", f"write={tmp_path}/driver*/log")
        allowed = [f"{backend}:{need}" for backend in ("cuda", "hsa") for need in needs]
        env["LIBOMPTARGET_REMOTE_SANDBOX_ALLOW"] = ",".join(allowed)
        return log, {"LD_LIBRARY_PATH": libraries, **env}

    return make


@pytest.fixture
def gpu_server(fake_driver, start_server):
    """Starts a server on a fake driver. Its `log` is the fake driver's."""
    servers = []

    def start(gpu, env=None, backend=None, options=(), enter=(), **settings):
        log, variables = fake_driver(gpu, **settings)
        variables |= env or {}
        server = start_server(backend or gpu.backend, variables, options=options, enter=enter)
        server.log = log
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.log.events("violation")


@pytest.fixture
def stock(fake_driver, user):
    """Runs a program under stock libomptarget, and gives its result and the fake driver's log."""

    def run(gpu, *command, env=None, **settings):
        log, variables = fake_driver(gpu, **settings)
        library = Clang(gpu.stock).stock_libraries / f"libomptarget.so.{gpu.stock}.1"
        (variables["LD_LIBRARY_PATH"] / f"libomptarget.so.{gpu.clang}.1").symlink_to(library)
        result = user.run(*command, env={**variables, **(env or {})}).succeeded()
        assert log.launches, f"stock ignored the fake driver\n{result}"
        return result, log

    return run


@pytest.fixture
def mock_node(product, tmp_path):
    """Makes one node on which the real libcuda runs."""
    nodes = []

    def make(driver=590, gpus=1, **settings):
        nodes.append(MockNode(product, tmp_path, driver, gpus, **settings))
        return nodes[-1]

    yield make
    for node in nodes:
        node.mounts.close()
