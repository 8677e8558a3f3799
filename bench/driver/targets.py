"""The targets, and how each is measured."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Callable, Iterator, Sequence

from . import mock_gpu, processes, scaling
from .rig import DISTANT, FAST, LOOPBACK, SLOW, Link, Rig, Run
from .units import KIB, MIB, duration, number, size

WAYS = ("up", "down")
MESSAGE_SIZE = 64 * KIB  # of the bare stream


@dataclass(frozen=True)
class Target:
    limit: float
    unit: str  # follows the number directly
    of_what: str
    is_floor: bool = False

    def __str__(self) -> str:
        return f"at {'least' if self.is_floor else 'most'} {self.limit:g}{self.unit} {self.of_what}"

    def is_met_by(self, value: float) -> bool:
        return value >= self.limit if self.is_floor else value <= self.limit


@dataclass(frozen=True)
class Row:
    work: str
    target: Target
    value: float  # in the target's unit
    detail: str
    baseline: str

    @property
    def measured(self) -> str:
        # Rounding must not hide which side of the limit it is on.
        close = number(self.value) == number(self.target.limit)
        value = f"{self.value:.5g}" if close else number(self.value)
        return f"{value}{self.target.unit} ({self.detail})"


def _round_trips_slower(rig: Rig, work: str, limit: int, program: str, count: int) -> Row:
    far, near, bare = rig.repeat(
        9,
        partial(rig.offload_cold, DISTANT, program, count),
        partial(rig.offload_cold, LOOPBACK, program, count),
        partial(rig.curve, DISTANT, "ping", 5),
    )
    return Row(
        work,
        Target(limit, " round trips", "slower than on loopback"),
        (far.seconds - near.seconds) / bare.times["each"],
        duration(far.seconds),
        f"{duration(near.seconds)} on loopback; round trip {duration(bare.times['each'])}",
    )


def resident(rig: Rig) -> Iterator[Row]:
    kernels = rig.size(2000, 20)
    variants = {
        "resident": f"{kernels:,} kernels on resident data, 20 ms network, whole run",
        "resident_assert": "the same with an `assert` in the kernel",
        "resident_cxx": "the same in C++ at -O0",
        "resident_nowait": "the same as a `nowait` chain with `depend`",
    }
    if rig.backend == "hsa":  # The Makefile says why these are not built.
        del variants["resident_assert"], variants["resident_cxx"]
    for program, work in variants.items():
        yield _round_trips_slower(rig, work, 10, program, kernels)


def _in_round_trips(
    rig: Rig, work: str, target: Target, link: Link, program: str, count: int, pings: int
) -> Row:
    ours, bare = rig.repeat(
        5, partial(rig.offload_cold, link, program, count), partial(rig.curve, link, "ping", pings)
    )
    each, round_trip = ours.times["each"], bare.times["each"]
    baseline = f"bare round trip {duration(round_trip)}"
    return Row(work, target, each / round_trip, duration(each), baseline)


def reduction(rig: Rig) -> Iterator[Row]:
    steps = rig.size(50, 5)
    work, target = "a reduction every step, 20 ms network", Target(1.05, " round trips", "a step")
    yield _in_round_trips(rig, work, target, DISTANT, "reduction", steps, steps)


def empty_kernels(rig: Rig) -> Iterator[Row]:
    kernels = rig.size(100_000, 1000)
    work = f"{kernels:,} empty kernels, loopback, final wait included"
    target = Target(0.06, "", "of a bare round trip each")
    yield _in_round_trips(rig, work, target, LOOPBACK, "empty", kernels, rig.size(5000, 50))


def returned_int(rig: Rig) -> Iterator[Row]:
    kernels = rig.size(5000, 50)
    work, target = "a kernel that returns an int, loopback", Target(
        2, " times", "a bare round trip"
    )
    yield _in_round_trips(rig, work, target, LOOPBACK, "returns_int", kernels, kernels)


def temporaries(rig: Rig) -> Iterator[Row]:
    steps = rig.size(200, 10)
    work = f"{steps} steps that each allocate and free a temporary, 20 ms network, whole run"
    yield _round_trips_slower(rig, work, 12, "temporaries", steps)


def _percent_slower(work: str, far: Run, near: Run) -> Row:
    target, percent = Target(5, "%", "slower than on loopback"), far.seconds / near.seconds - 1
    baseline = f"{duration(near.seconds)} on loopback"
    return Row(work, target, 100 * percent, duration(far.seconds), baseline)


def timers(rig: Rig) -> Iterator[Row]:
    kernels = rig.size(2000, 20)
    far, near = rig.repeat(
        3,
        partial(rig.offload_cold, DISTANT, "timers", kernels, wait="estimate"),
        partial(rig.offload_cold, LOOPBACK, "timers", kernels, wait="estimate"),
    )
    work = f"{kernels:,} kernels of 5 ms, each timed, `estimate`, 20 ms network, whole run"
    yield _percent_slower(work, far, near)
    timed = far.times["timers"]
    for work, baseline, where in (
        ("the sum of its timers", near.times["timers"], "on loopback"),
        ("the same", far.times["kernels"], "on the device's own clock"),
    ):
        target, percent = Target(5, "%", f"from that {where}"), 100 * abs(timed / baseline - 1)
        yield Row(work, target, percent, duration(timed), f"{duration(baseline)} {where}")


def on_node(program: str, name: str, trial_steps: int, rig: Rig) -> Iterator[Row]:
    """A first run fills the caches, and tells how many steps take 20 s."""
    trial_steps = rig.size(trial_steps, 1)
    with rig.server() as server:
        rig.on_node(SLOW, program, 1)
        trial = rig.offload(server, LOOPBACK, program, trial_steps)
        steps = rig.size(round(trial_steps * 20 / trial.seconds), 1)
        far, near = rig.repeat(
            5,
            partial(rig.on_node, SLOW, program, steps),
            partial(rig.offload, server, LOOPBACK, program, steps),
        )
    yield _percent_slower(f"{name}, `--on-node`, 20 ms, 100 Mbit/s, a whole second run", far, near)


def _against_peer(rig: Rig, repeats: int, program: str, count: int) -> list[Run]:
    return rig.repeat(
        repeats,
        partial(rig.offload_cold, LOOPBACK, program, count),
        partial(rig.peer, program, count),
    )


def _times_as_fast(factor: float) -> Target:
    return Target(factor, " times", "as fast as PoCL-Remote", is_floor=True)


def peer_launches(rig: Rig) -> Iterator[Row]:
    for program, work, count, repeats, factor in (
        ("empty", "a queued launch, loopback", rig.size(100_000, 100), 5, 50),
        ("returns_int", "a launch with a result, loopback", rig.size(5000, 50), 15, 1.5),
    ):
        ours, peer = (run.times["each"] for run in _against_peer(rig, repeats, program, count))
        baseline = f"PoCL-Remote {duration(peer)}"
        yield Row(work, _times_as_fast(factor), peer / ours, duration(ours), baseline)


def stream(rig: Rig) -> Iterator[Row]:
    count = rig.size(256, 2) * MIB
    ours, peer = _against_peer(rig, 9, "stream", count)
    for way in WAYS:
        yield Row(
            f"{size(count)} of fresh incompressible data {way}, loopback",
            _times_as_fast(1.05),
            peer.times[way] / ours.times[way],
            f"{size(count / ours.times[way])}/s",
            f"PoCL-Remote {size(count / peer.times[way])}/s",
        )


def cuda_launch(rig: Rig) -> Iterator[Row]:
    ours, bare = mock_gpu.launch_costs(rig, rig.size(100_000, 1000))
    yield Row(
        "the worker's CPU time for a queued launch, real libcuda over the mock",
        Target(1.5, " times", "a bare launch's"),
        ours / bare,
        duration(ours),
        f"bare launch {duration(bare)}",
    )


def capped_stream(link: Link, repeats: int, rig: Rig) -> Iterator[Row]:
    """Judged by the nominal rate. The baseline shows how much of it the relay can deliver."""
    count = rig.size(256, 2) * MIB
    bare_count = min(count, 4 * link.bytes_per_s)
    ours, bare = rig.repeat(
        repeats,
        partial(rig.offload_cold, link, "stream", count),
        partial(rig.curve, link, "stream", bare_count, MESSAGE_SIZE),
    )
    for way in WAYS:
        rate, bare_rate = count / ours.times[way], bare_count / bare.times[way]
        yield Row(
            f"{size(count)} of fresh incompressible data {way}, 20 ms, {link.mbit_per_s:,} Mbit/s",
            Target(90, "%", "of the network's rate", is_floor=True),
            100 * rate / link.bytes_per_s,
            f"{number(rate * 8e-6)} Mbit/s",
            f"bare stream {number(bare_rate * 8e-6)} Mbit/s",
        )


def remap(rig: Rig) -> Iterator[Row]:
    count, rounds = rig.size(64, 2) * MIB, 10
    run = rig.offload_cold(SLOW, "remap", count, rounds)
    yield Row(
        f"{size(count)} mapped `tofrom` {rounds} times, 1% changing each time, 100 Mbit/s",
        Target(80, " MiB", "cross in all"),
        (run.up + run.down) / MIB,
        f"{size(run.up)} up, {size(run.down)} down",
        f"the map clauses name {number(2 * rounds * count / MIB)} MiB",
    )


def second_run(rig: Rig) -> Iterator[Row]:
    count = rig.size(64, 2) * MIB
    with rig.server() as server:
        first, second = (rig.offload(server, SLOW, "lookup", count) for _ in range(2))
    yield Row(
        f"a second run on the same {size(count)} of input, 100 Mbit/s",
        Target(2, "%", "of the first run's upload"),
        100 * second.up / first.up,
        f"{size(second.up)} in {duration(second.seconds)}",
        f"first run {size(first.up)} in {duration(first.seconds)}",
    )


def start_up(rig: Rig) -> Iterator[Row]:
    with rig.server() as server:
        ours, stock = rig.repeat(
            21,
            partial(rig.offload, server, LOOPBACK, "one_kernel"),
            partial(rig.stock, "one_kernel"),
        )
    yield Row(
        "start-up and exit of a one-kernel program, loopback",
        Target(1, " times", "stock libomptarget's"),
        ours.seconds / stock.seconds,
        duration(ours.seconds),
        f"stock {duration(stock.seconds)}",
    )


def mappings(rig: Rig) -> Iterator[Row]:
    live, rounds = rig.size(10_000, 100), rig.size(50_000, 100)
    many, few = rig.repeat(
        5,
        partial(rig.offload_cold, LOOPBACK, "mappings", 10 * live, rounds),
        partial(rig.offload_cold, LOOPBACK, "mappings", live, rounds),
    )
    yield Row(
        f"{10 * live:,} live mappings against {live:,}",
        Target(1.5, " times", "the cost per construct"),
        many.times["each"] / few.times["each"],
        duration(many.times["each"]),
        f"{duration(few.times['each'])} with {live:,}",
    )


def memory(rig: Rig) -> Iterator[Row]:
    count = rig.size(4096, 16) * MIB
    with rig.server() as server, rig.start(server.address, "large", count, wait="clock") as program:
        program.expect_line()
        extra = {
            "program": processes.peak_memory(program.pid) - count,
            "broker": processes.peak_memory(server.pid),
        }
        # The link detaches itself, and is known only by the server that it was given.
        for pid in processes.with_argument(server.address) + processes.descendants(server.pid):
            name = processes.program_name(pid).replace("omp-remote-", "")
            array = count if name == "worker" and rig.backend.startswith("host") else 0
            extra[name] = max(extra.get(name, 0), processes.peak_memory(pid) - array)
        program.finish()
    if not {"link", "worker"} <= extra.keys():
        raise processes.Failure(f"found no link or no worker, only {', '.join(extra)}")
    yield Row(
        f"a {size(count)} transfer each way, loopback",
        Target(256, " MiB", "of extra memory in each process"),
        max(extra.values()) / MIB,
        ", ".join(f"{name} {size(peak)}" for name, peak in extra.items()),
        f"the array's own {size(count)}",
    )


def servers(rig: Rig) -> Iterator[Row]:
    milliseconds = rig.size(1000, 10)
    many, one = rig.repeat(
        5,
        partial(rig.offload_widely, 4, 2, DISTANT, "sleepers", 8, milliseconds),
        partial(rig.offload_widely, 1, 1, DISTANT, "sleepers", 1, milliseconds),
    )
    yield Row(
        f"8 devices on 4 servers, each sleeping {milliseconds / 1000:g} s, "
        "20 ms network, whole run",
        Target(1.2, " times", "one device's"),
        many.seconds / one.seconds,
        duration(many.seconds),
        f"{duration(one.seconds)} with one device",
    )


def _tenfold(
    rig: Rig, things: str, count: int, program: str, arguments: Callable[[int], Sequence[object]]
) -> Iterator[Row]:
    many, few = scaling.costs(rig, program, arguments(10 * count), arguments(count))
    yield Row(
        f"{10 * count:,} {things} against {count:,}, all processes",
        Target(12, " times", "the CPU time"),
        many.seconds / few.seconds,
        duration(many.seconds),
        f"{duration(few.seconds)} with {count:,}",
    )
    yield Row(
        "the same",
        Target(12, " times", "the peak memory"),
        many.memory / few.memory,
        size(many.memory),
        f"{size(few.memory)} with {count:,}",
    )


def kernels(rig: Rig) -> Iterator[Row]:
    count = rig.size(300, 1)
    return _tenfold(rig, "kernels", count, "libraries", lambda n: [rig.library(n, 1), 1])


def symbols(rig: Rig) -> Iterator[Row]:
    count = rig.size(2000, 1)
    return _tenfold(rig, "variables", count, "libraries", lambda n: [rig.library(1, n), 1])


def images(rig: Rig) -> Iterator[Row]:
    count = rig.size(50, 1)
    return _tenfold(rig, "images", count, "libraries", lambda n: [rig.library(10, 1), n])


def sections(rig: Rig) -> Iterator[Row]:
    return _tenfold(rig, "sections", rig.size(20_000, 10), "sections", lambda n: [n])


TARGETS: dict[str, Callable[[Rig], Iterator[Row]]] = {
    "resident": resident,
    "reduction": reduction,
    "temporaries": temporaries,
    "timers": timers,
    "solver-on-node": partial(on_node, "solver", "conjugate gradients", 4000),
    "hydro-on-node": partial(on_node, "hydro", "hydrodynamics", 100),
    "empty": empty_kernels,
    "int": returned_int,
    "peer-launch": peer_launches,
    "cuda-launch": cuda_launch,
    "stream": stream,
    "stream-100m": partial(capped_stream, SLOW, 1),
    "stream-1g": partial(capped_stream, FAST, 3),
    "remap": remap,
    "second-run": second_run,
    "start-up": start_up,
    "mappings": mappings,
    "kernels": kernels,
    "symbols": symbols,
    "images": images,
    "sections": sections,
    "memory": memory,
    "servers": servers,
}
