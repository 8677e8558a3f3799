import pytest

from harness.spirv import Compiler
from harness.toolchain import CACHE


@pytest.fixture(scope="session")
def compiler(product):
    return Compiler(product.client)


@pytest.fixture
def pocl(user):
    """The variables with which a server finds PoCL."""
    prefix = CACHE / "toolchains/pocl"
    if not (prefix / "complete").exists():
        pytest.skip("PoCL is missing: scripts/install-toolchains sets it up, and needs micromamba")
    return {
        "OCL_ICD_VENDORS": prefix / "etc/OpenCL/vendors",
        # LLVM gives a thread a signal stack of its own, which ASan would try to unmap.
        "ASAN_OPTIONS": user.env["ASAN_OPTIONS"] + ":use_sigaltstack=0",
    }


@pytest.fixture
def server(start_server, pocl):
    """A server with PoCL's device, which is the CPU."""
    return start_server("spirv", pocl)
