"""Entering the namespaces of a test's own process, and never those of the machine."""

import os

NSENTER_OPTIONS = {"mnt": "mount"}


class Namespaces:
    """Holds namespaces open.

    Commands in them drop packets, add accounts and mount over system folders. Entering by process
    number would aim those at the machine itself if the process died and its number were reused.
    """

    def __init__(self, **paths):
        """Takes the file of each kind of namespace, as in net="/run/netns/laptop"."""
        self._descriptors = {kind: os.open(path, os.O_RDONLY) for kind, path in paths.items()}
        for kind, descriptor in self._descriptors.items():
            shared = os.path.samestat(os.fstat(descriptor), os.stat(f"/proc/self/ns/{kind}"))
            assert not shared, f"{paths[kind]} is the machine's own namespace"

    @classmethod
    def of(cls, pid, *kinds):
        return cls(**{kind: f"/proc/{pid}/ns/{kind}" for kind in kinds})

    def path(self, kind):
        return f"/proc/{os.getpid()}/fd/{self._descriptors[kind]}"

    def enter(self, *kinds):
        """The words that run a command in those namespaces, or else in all."""
        assert self._descriptors, "the namespaces have been closed"
        kinds = kinds or self._descriptors
        return ("nsenter", *(f"--{NSENTER_OPTIONS.get(k, k)}={self.path(k)}" for k in kinds))

    def close(self):
        while self._descriptors:
            os.close(self._descriptors.popitem()[1])
