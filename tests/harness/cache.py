"""A server seen through its block cache: what each run hits, misses and moves, and what stays."""

import re
from contextlib import suppress
from dataclasses import dataclass

from harness.net.relay import Relay
from harness.process import wait_until
from harness.product import Server

BLOCK = 64 << 10


@dataclass(frozen=True)
class Traffic:
    hits: int
    misses: int
    up: int  # bytes
    down: int


def files_under(directory, pattern="*"):
    """The content of each file. The server may delete any of them meanwhile."""
    contents = {}
    for path in directory.rglob(pattern):
        with suppress(FileNotFoundError, IsADirectoryError):
            contents[path] = path.read_bytes()
    return contents


def count_blocks_of(data, directory):
    """How many blocks of the incompressible data lie in some file under the directory."""
    everything = b"".join(files_under(directory).values())
    return sum(data[end - 32 : end] in everything for end in range(BLOCK, len(data) + 1, BLOCK))


class Session:
    """A run of a program, through a relay of its own."""

    def __init__(self, server, *arguments, user=None, mode="on", mbit_per_s=0):
        user = user or server.user
        self._server = server
        self._earlier = len(server.cache_stats)
        self._relay = Relay(user, server.endpoint.partition(":")[2], mbit_per_s=mbit_per_s)
        address = f"{server.key}@127.0.0.1:{self._relay.port}"
        command = (
            user.product.client,
            "run",
            "--server",
            address,
            "--",
            server.program,
            *arguments,
        )
        self.process = user.start(*command, env={"LIBOMPTARGET_REMOTE_CACHE": mode})

    def finish(self):
        result, carried = self.process.finish(), self._relay.finish()
        result.succeeded()
        (stats,) = wait_until(
            lambda: self._server.cache_stats[self._earlier :], "the session's end"
        )
        return Traffic(*stats, *carried)


class CacheServer(Server):
    """A server that runs one session of `program` at a time."""

    def __init__(self, admin, user, program, options, backend):
        super().__init__(admin, user, backend, None, options)
        self.program = program
        self.cache = self.state / "cache"

    @property
    def cache_stats(self):
        found = re.findall(r"\(cache: (\d+) hits, (\d+) misses\)\n", self.process.stderr)
        return [tuple(map(int, stats)) for stats in found]

    def measure(self, *arguments, **options):
        return Session(self, *arguments, **options).finish()
