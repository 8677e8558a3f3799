"""Real kernels that misbehave, and servers that run them under each kind of sandbox."""

import errno
import shutil

import pytest

from harness.product import Product
from harness.programs import build, source_of
from harness.toolchain import compile_cached


@pytest.fixture
def start_server(start_server):
    """Without the hole in the sandbox that other tests' servers have."""

    def start(env=None, **others):
        whole = {"LIBOMPTARGET_REMOTE_SANDBOX_ALLOW": None}
        return start_server(env={**whole, **(env or {})}, **others)

    return start


@pytest.fixture
def resource_abuse(clang19):
    return build(clang19, "resource_abuse.c")


@pytest.fixture
def attempt(clang19):
    """Makes (what, target) attempts in kernels, and maps each to "ok" or the name of an error."""
    escape_attempts = clang19.build(source_of("escape_attempts.c"))

    def run(server, *attempts):
        words = [f"{what}={target}" for what, target in attempts]
        outcomes = server.run(escape_attempts, *words).succeeded().stdout.split()
        return dict(zip(words, outcomes, strict=True))

    return run


@pytest.fixture
def sandbox_shim(product, new_user, tmp_path):
    """Gives a user, and variables for a server, whose `host` backend has another's sandbox."""
    tree = product.copy(tmp_path / "shimmed")
    flags = ("-shared", "-fPIC", "-Wl,-Bsymbolic")
    module = compile_cached("gcc", source_of("sandbox_shim.c"), *flags)
    shutil.copy(module, tree.private / "backend-host.so")

    def make(sandbox):
        env = {"SHIM_BACKEND": product.private / "backend-host.so"}
        if sandbox != "compiler":
            env["SHIM_SANDBOX_OF"] = product.private / f"backend-{sandbox}.so"
        return new_user(f"as-{sandbox}", tree), env

    return make


@pytest.fixture
def confined(request, start_server):
    """Starts a server whose kernels run on the CPU, under the sandbox of that backend."""

    def start(sandbox, *options, env=None):
        if sandbox == "host":
            return start_server(env=env, options=options)
        user, variables = request.getfixturevalue("sandbox_shim")(sandbox)
        return start_server(env={**variables, **(env or {})}, user=user, options=options)

    return start


@pytest.fixture
def deny_syscall():
    return compile_cached("gcc", source_of("deny_syscall.c"), "-lseccomp")


@pytest.fixture
def user_without(product, new_user, deny_syscall, tmp_path):
    """Gives a user whose servers find that Linux lacks the system call of that number."""

    def make(number, error=errno.ENOSYS):
        tree = Product(product.prefix)
        tree.daemon = tmp_path / "omp-remoted"
        tree.daemon.write_text(
            f'#!/bin/sh\nexec "{deny_syscall}" {number} {error} "{product.daemon}" "$@"\n'
        )
        tree.daemon.chmod(0o755)
        return new_user("deprived", tree)

    return make
