"""Entering the namespaces of a test's own process, and never those of the machine."""

import os

import pytest

from harness.process import Process, run
from harness.selection import require

OPTIONS = {"mnt": "mount"}


class Namespaces:
    """Holds namespaces open.

    Commands in them drop packets, add accounts and mount over system directories. Entering by
    process number would aim those at the machine if the process died and its number were reused.
    """

    def __init__(self, **paths):
        """Takes the file of each kind of namespace, as in net="/run/netns/client"."""
        self._descriptors = {kind: os.open(path, os.O_RDONLY) for kind, path in paths.items()}
        for kind, descriptor in self._descriptors.items():
            shared = os.path.samestat(os.fstat(descriptor), os.stat(f"/proc/self/ns/{kind}"))
            assert not shared, f"{paths[kind]} is the machine's own namespace"

    @classmethod
    def of(cls, pid, *kinds):
        return cls(**{kind: f"/proc/{pid}/ns/{kind}" for kind in kinds})

    @classmethod
    def new(cls, kind):
        require("root")
        if os.geteuid() != 0:
            pytest.skip("only root can make namespaces")
        maker = Process("unshare", f"--{OPTIONS.get(kind, kind)}", "sh", "-c", "echo ready; cat")
        maker.wait_for_output("ready")
        namespaces = cls.of(maker.pid, kind)
        maker.finish().succeeded()
        return namespaces

    def path(self, kind):
        return f"/proc/{os.getpid()}/fd/{self._descriptors[kind]}"

    def enter(self, *kinds):
        """The words that run a command in those namespaces, or else in all."""
        assert self._descriptors, "the namespaces have been closed"
        kinds = kinds or self._descriptors
        return ("nsenter", *(f"--{OPTIONS.get(k, k)}={self.path(k)}" for k in kinds))

    def run(self, *command):
        return run(*self.enter(), *command, env={"PATH": "/usr/sbin:/usr/bin"}).succeeded().stdout

    def sh(self, script, *arguments):
        return self.run("bash", "-euc", script, "bash", *arguments)

    def close(self):
        while self._descriptors:
            os.close(self._descriptors.popitem()[1])
