"""Real kernels that misbehave, and servers that run them under each kind of sandbox."""

import shutil

import pytest

from harness import ROOT
from harness.product import Product
from harness.toolchain import compile_cached

PROGRAMS = ROOT / "tests/isolation/programs"


@pytest.fixture
def start_server(start_server):
    """Without the hole in the sandbox that other tests' servers have."""

    def start(env=None, **others):
        whole = {"LIBOMPTARGET_REMOTE_SANDBOX_ALLOW": None}
        return start_server(env={**whole, **(env or {})}, **others)

    return start


@pytest.fixture
def vandal(clang19):
    scenarios = ("-include", ROOT / "tests/programs/scenario.h")
    return clang19.build(PROGRAMS / "vandal.c", "-rdynamic", "-D_GNU_SOURCE=", *scenarios)


@pytest.fixture
def attempt(clang19):
    """Makes (what, target) attempts in kernels, and maps each to "ok" or the name of an error."""
    intruder = clang19.build(PROGRAMS / "intruder.c")

    def run(server, *attempts):
        words = [f"{what}={target}" for what, target in attempts]
        outcomes = server.run(intruder, *words).succeeded().stdout.split()
        return dict(zip(words, outcomes, strict=True))

    return run


@pytest.fixture
def disguise(product, new_user, tmp_path):
    """Gives a user, and variables for a server, whose `host` back end has another's profile."""
    tree = Product(tmp_path / "disguised")
    for folder in ("bin", "lib/omp-remote"):
        shutil.copytree(product.prefix / folder, tree.prefix / folder, symlinks=True)
    flags = (
        "-shared",
        "-fPIC",
        "-Wl,-Bsymbolic",
        f"-I{ROOT}",
        "-include",
        ROOT / "plugins/backend.h",
    )
    module = compile_cached("gcc", PROGRAMS / "disguise.c", *flags)
    shutil.copy(module, tree.private / "backend-host.so")

    def make(profile):
        env = {"DISGUISE_OF": product.private / "backend-host.so"}
        if profile != "compiler":
            env["DISGUISE_AS"] = product.private / f"backend-{profile}.so"
        return new_user(f"as-{profile}", tree), env

    return make


@pytest.fixture
def confined(request, start_server):
    """Starts a server whose kernels run on the CPU, under the profile of that back end."""

    def start(profile, *options, env=None):
        if profile == "host":
            return start_server(env=env, options=options)
        user, variables = request.getfixturevalue("disguise")(profile)
        return start_server(env={**variables, **(env or {})}, user=user, options=options)

    return start


@pytest.fixture
def user_without(product, new_user, tmp_path):
    """Gives a user whose servers find that Linux lacks the system call of that number."""
    without = compile_cached("gcc", PROGRAMS / "without.c", "-lseccomp")

    def make(number):
        tree = Product(product.prefix)
        tree.daemon = tmp_path / "omp-remoted"
        tree.daemon.write_text(f'#!/bin/sh\nexec "{without}" {number} "{product.daemon}" "$@"\n')
        tree.daemon.chmod(0o755)
        return new_user("deprived", tree)

    return make
