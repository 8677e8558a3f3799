import pytest

from harness.spirv import Compiler


@pytest.fixture(scope="session")
def compiler(product):
    return Compiler(product.client)


@pytest.fixture
def server(start_server, pocl):
    """A server with PoCL's device, which is the CPU."""
    return start_server("spirv", pocl)
