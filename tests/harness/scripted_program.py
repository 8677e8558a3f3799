"""Drives the `steps` scenario of tests/e2e/sessions/programs/sessions.c."""

import functools

from harness.process import Process
from harness.programs import build
from harness.toolchain import Clang


NO_HINT = {"LIBOMPTARGET_REMOTE_REPORT": "0"}


@functools.cache
def program():
    return build(Clang(19), "sessions.c")


class ScriptedProgram:
    """A running program that has a session, and uploads, launches or downloads when told to."""

    def __init__(self, user, address, enter=(), env=None):
        run = (user.product.client, "run", "--server", address, "--")
        env = {**NO_HINT, **(env or {})}
        self.process = user.start(*enter, *run, program(), "steps", env=env)
        self.letters = ""
        self.wait()

    def begin(self, letters):
        self.letters += letters
        self.process.tell(letters)

    def wait(self):
        self.process.wait_for_output(f"step {len(self.letters)}:")

    def take(self, letters):
        self.begin(letters)
        self.wait()

    def fails(self, *words):
        self.begin("d")
        return self.process.finish().failed(*words)

    def finish(self):
        """Checks the output against that of the same steps with no device and no server."""
        result = self.process.finish().succeeded()
        assert result.stdout == expected_output(self.letters)
        return result


@functools.cache
def expected_output(letters):
    on_host = Process(build(Clang(19), "sessions.c", target=()), "steps", env={})
    on_host.tell(letters)
    return on_host.finish().succeeded().stdout
