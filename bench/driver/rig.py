"""The test bed: servers, links to them, and runs of the programs and of the baseline."""

from __future__ import annotations

import os
import shlex
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Callable, ContextManager, Iterator, Sequence

from .processes import Child, Failure, running


@dataclass(frozen=True)
class Link:
    round_trip_ms: int
    mbit_per_s: int = 0  # no cap

    @property
    def bytes_per_s(self) -> int:
        return self.mbit_per_s * 1_000_000 // 8


LOOPBACK = Link(0)
DISTANT = Link(20)
SLOW = Link(20, 100)
FAST = Link(20, 1000)

TOOLCHAINS = Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache", "omp-remote/toolchains")


@dataclass
class Run:
    seconds: float  # from start to exit
    times: dict[str, float]  # what the program timed itself
    up: int = 0  # bytes, which only a relay counts
    down: int = 0


@dataclass(frozen=True)
class Server:
    address: str
    pid: int


class Rig:
    def __init__(self, tree: Path, programs: Path, backend: str, quick: bool, home: Path) -> None:
        self.backend = backend
        self.quick = quick
        self.tree = tree
        self._client = tree / "bin/omp-remote"
        self._daemon = tree / "bin/omp-remoted"
        self.programs = programs
        self.home = home
        # The user's own keys, saved servers and settings play no part.
        ignored = ("LIBOMPTARGET_", "XDG_")
        self._env = {
            **{name: value for name, value in os.environ.items() if not name.startswith(ignored)},
            "HOME": str(home),
            "OMP_TARGET_OFFLOAD": "MANDATORY",
        }

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def library(self, kernels: int, variables: int) -> Path:
        return self.programs / f"library-{kernels}-{variables}.so"

    def toolchain(self, name: str) -> Path:
        if not (TOOLCHAINS / name).exists():
            raise Failure(f"{name} is missing: run scripts/install-toolchains")
        return TOOLCHAINS / name

    def running(self, *command: object) -> ContextManager[Child]:
        return running(command, self._env)

    def repeat(self, count: int, *measures: Callable[[], Run]) -> list[Run]:
        """The median run of each measure. They take turns, so that all see the same noise."""
        rounds = [[measure() for measure in measures] for _ in range(self.size(count, 1))]
        return [_median(runs) for runs in zip(*rounds)]

    def _output(self, *command: object) -> str:
        with running(command, self._env) as child:
            return child.finish().strip()

    @contextmanager
    def server(self, backend: str = "", enter: Sequence[object] = ()) -> Iterator[Server]:
        """A new server, whose cache is empty. `enter` comes before its command."""
        backend = backend or self.backend
        with tempfile.TemporaryDirectory(dir=self.home) as state:
            key = self._output(self._client, "key")
            self._output(self._daemon, "authorize", key, "bench", "--state-dir", state)
            options = ["--state-dir", state, "--listen", "127.0.0.1:0", "--backend", backend]
            with self.running(*enter, self._daemon, "serve", *options) as daemon:
                yield Server(daemon.expect_line().split()[-1], daemon.pid)

    def start(self, address: str, program: str, *words: object, wait: str) -> ContextManager[Child]:
        command = [self._client, "run", "--server", address, "--", self.programs / program, *words]
        return running(command, {**self._env, "LIBOMPTARGET_REMOTE_WAIT": wait})

    def offload(
        self, server: Server, link: Link, program: str, *sizes: int, wait: str = "clock"
    ) -> Run:
        return self._run_over(
            link, [server.address], lambda address: self.start(address, program, *sizes, wait=wait)
        )

    def offload_cold(self, link: Link, program: str, *sizes: int, wait: str = "clock") -> Run:
        with self.server() as server:
            return self.offload(server, link, program, *sizes, wait=wait)

    def offload_widely(
        self, servers: int, devices_each: int, link: Link, program: str, *sizes: int
    ) -> Run:
        """On new servers with `host` devices, of which any machine has as many as are wanted."""
        with ExitStack() as stack:
            started = [
                stack.enter_context(self.server(f"host:{devices_each}")) for _ in range(servers)
            ]
            run = self._run_over(
                link,
                [server.address for server in started],
                lambda addresses: self.start(addresses, program, *sizes, wait="clock"),
            )
        return run

    def on_node(self, link: Link, program: str, *sizes: int) -> Run:
        """All runs share the node's directory, so only the first uploads anything."""
        shell = Path(__file__).with_name("remote_shell.py")
        ssh = sys.executable, shell, self.programs / "relay", link.round_trip_ms, link.mbit_per_s
        options = "--ssh", "node", "--backend", self.backend, "--remote-dir", self.home / "node"
        command = [self._client, "run", "--on-node", *options, "--", self.programs / program]
        env = {**self._env, "LIBOMPTARGET_REMOTE_SSH": shlex.join(map(str, ssh))}
        return _run(running([*command, *sizes], env))

    def peer(self, program: str, *sizes: int) -> Run:
        """The same work through a new PoCL-Remote server, on loopback."""
        enter = self.programs / "peer.sh", self.toolchain("pocl-remote")
        return _run(self.running(*enter, self.programs / "opencl", program, *sizes))

    def stock(self, program: str) -> Run:
        return _run(running([self.programs / program], self._env))

    def curve(self, link: Link, command: str, *sizes: int) -> Run:
        curve = self.programs / "curve"
        with running([curve, "serve"], self._env) as server:
            return self._run_over(
                link,
                [server.expect_line()],
                lambda address: running([curve, command, address, *sizes], self._env),
            )

    def _run_over(
        self, link: Link, addresses: Sequence[str], start: Callable[[str], ContextManager[Child]]
    ) -> Run:
        """Each address gets a link of its own."""
        if link == LOOPBACK:
            return _run(start(",".join(addresses)))
        with ExitStack() as stack:
            relays, relayed = [], []
            for address in addresses:
                host, _, port = address.rpartition(":")
                command = [self.programs / "relay", port, link.round_trip_ms, link.mbit_per_s]
                relays.append(stack.enter_context(running(command, self._env)))
                relayed.append(f"{host}:{relays[-1].expect_line()}")
            run = _run(start(",".join(relayed)))
            for relay in relays:
                up, down = map(int, relay.finish().split())
                run.up += up
                run.down += down
        return run


def _run(program: ContextManager[Child]) -> Run:
    with program as child:
        output = child.finish()
        seconds = time.perf_counter() - child.started
    return Run(seconds, {name: float(value) for name, value in map(str.split, output.splitlines())})


def _median(runs: Sequence[Run]) -> Run:
    return Run(
        median(run.seconds for run in runs),
        {name: median(run.times[name] for run in runs) for name in runs[0].times},
        round(median(run.up for run in runs)),
        round(median(run.down for run in runs)),
    )
