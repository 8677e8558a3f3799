"""Each remedy is given where it helps, and nowhere else."""

import json
import time

import pytest

from harness.net.faulty_proxy import FaultyProxy
from harness.programs import build, location, source_of
from harness.toolchain import flang

FETCHING = ("map(to:", "--on-node", "target data", "less often")


@pytest.fixture
def remedies(clang19):
    return build(clang19, "remedies.cpp")


@pytest.fixture
def far(server, slow_network, observe, remedies):
    address = slow_network(server, round_trip_ms=20, mbit_per_s=40).address
    return lambda scenario, program=remedies, env=None: observe(address, program, scenario, env=env)


def longest(run, reason):
    return run.waits(reason)[0]


def remedy_beside_source(server, directory, *command):
    """Gives that for data, from a run in the directory where the program was built."""
    report = server.user.home / "report"
    env = {"LIBOMPTARGET_REMOTE_REPORT_JSON": report}
    server.run("env", "-C", directory, *command, env=env).succeeded()
    waits = json.loads(report.read_text())["waits"]
    return max((w for w in waits if w["reason"] == "data"), key=lambda w: w["count"])["remedy"]


def round_trips(run):
    return sum(wait["count"] for wait in run.report["waits"] if wait["reason"] in ("data", "clock"))


def test_an_unchanged_implicit_variable_gets_its_clause_and_that_helps(far, clang19):
    run = far("implicit")
    wait = run.report["waits"][0]
    assert wait["place"].startswith(location("remedies.cpp", "implicit"))
    assert wait["variables"] == [
        {"name": "weights", "bytes": 1200, "implicit": True, "changed": False}
    ]
    run.result.said("weights: 24 B each time, implicit, unchanged\n", "add `map(to: weights)`")
    mended = far("implicit", build(clang19, "remedies.cpp", "-DMENDED"))
    assert round_trips(mended) <= round_trips(run) / 10


@pytest.mark.parametrize(
    "scenario, names",
    [("member", "this->scale, this->shift"), ("method", "this[:1]"), ("pair", "sizes")],
)
def test_objects_and_small_arrays_get_their_clause(server, remedies, scenario, names):
    assert f"`map(to: {names})`" in remedy_beside_source(
        server, source_of("remedies.cpp").parent, remedies, scenario
    )


def test_an_array_reduction_is_never_told_to_drop_its_result(server, remedies):
    assert "--on-node" in remedy_beside_source(
        server, source_of("remedies.cpp").parent, remedies, "array_reduction"
    )


@pytest.mark.toolchains
@pytest.mark.unsanitized
def test_fortrans_private_arrays_get_their_clause(server, user):
    flags = user.omp_remote("fflags", "--server", server.address).succeeded().stdout.split()
    user.run(flang(22), *flags, "-O1", source_of("private.f90"), "-o", "private").succeeded()
    assert "`map(to: left, right)`" in remedy_beside_source(server, user.home, "./private")


@pytest.mark.parametrize("scenario", ["implicit_and_written", "reduction"])
def test_a_result_in_each_step_calls_for_the_node(far, scenario):
    remedy = longest(far(scenario), "data")["remedy"]
    assert "--on-node" in remedy and "map(to:" not in remedy


@pytest.mark.parametrize("scenario", ["maps_array", "data_in_loop"])
def test_data_that_is_mapped_in_each_step_is_to_be_kept_there(server, observe, remedies, scenario):
    assert "target data" in longest(observe(server.address, remedies, scenario), "data")["remedy"]


@pytest.mark.parametrize("scenario", ["updates_array", "always", "copies_array"])
def test_resident_data_is_to_be_fetched_less_often(server, observe, remedies, scenario):
    remedy = longest(observe(server.address, remedies, scenario), "data")["remedy"]
    assert "target data" not in remedy and "less often" in remedy


def test_timers_call_for_estimates_and_those_help(
    real_time_server, slow_network, observe, remedies
):
    address = slow_network(real_time_server, round_trip_ms=20, mbit_per_s=40).address
    run = observe(address, remedies, "timed")
    assert "LIBOMPTARGET_REMOTE_WAIT=estimate" in run.report["waits"][0]["remedy"]
    mended = observe(address, remedies, "timed", env={"LIBOMPTARGET_REMOTE_WAIT": "estimate"})
    assert round_trips(mended) <= round_trips(run) / 10


@pytest.mark.parametrize("scenario", ["timed_once", "timed_erratic"])
def test_estimates_are_not_advised_where_they_would_save_nothing(far, scenario):
    assert "estimate" not in longest(far(scenario), "clock")["remedy"]


def test_a_kernel_that_never_printed_has_its_call_named(far):
    silent, printing = (longest(far(scenario), "output") for scenario in ("silent", "prints"))
    assert (
        silent["silent_call"] == "puts"
        and "never printed, but it can reach `puts`" in silent["remedy"]
    )
    assert printing["silent_call"] is None and "never" not in printing["remedy"]


@pytest.mark.parametrize(
    "scenario, part, words",
    [
        ("long_kernels", "kernel", "kernels' own"),
        ("threads", "kernel", "kernels' own"),
        ("uploads", "upload", "an upload"),
    ],
)
def test_other_time_is_not_blamed_on_fetching(far, scenario, part, words):
    wait = longest(far(scenario), "data")
    assert wait[f"{part}_seconds"] > 0.8 * wait["seconds"] and words in wait["remedy"]
    assert not any(advice in wait["remedy"] for advice in FETCHING)


def test_an_outage_is_not_blamed_on_fetching(server, user, remedies):
    proxy = FaultyProxy(server.endpoint)
    command = ("run", "--server", f"{server.key}@{proxy.endpoint}", "--", remedies, "outage")
    process = user.start(
        user.product.client, *command, env={"LIBOMPTARGET_REMOTE_REPORT_JSON": "r"}
    )
    process.wait_for_output("paused\n")
    proxy.go_down()
    process.tell("\n")
    process.wait_for_stderr("reconnecting")
    time.sleep(1)
    proxy.is_down = False
    process.finish().succeeded()
    proxy.close()
    wait = json.loads((user.home / "r").read_text())["waits"][0]
    assert wait["outage_seconds"] >= 0.9 and "connection was down" in wait["remedy"]


def test_every_wait_has_a_line(far):
    waits = far("routines").report["waits"]
    places = {wait["reason"]: wait["place"].rpartition("/")[2] for wait in waits}
    for reason, mark in {
        "connection": "allocates",
        "address": "allocates",
        "data": "copies",
    }.items():
        assert places[reason].startswith(location("remedies.cpp", mark)[:-1])
    assert all(place.startswith("remedies.cpp:") for place in places.values())


def test_kernels_have_a_table(far):
    run = far("timed_erratic")
    (kernel,) = run.report["kernels"]
    assert kernel["place"].startswith(location("remedies.cpp", "timed"))
    assert (kernel["launches"], kernel["teams"], kernel["threads"]) == (50, 1, 1)
    assert kernel["seconds"] == pytest.approx(50 * kernel["mean_seconds"], rel=0.001)
    assert kernel["seconds"] == pytest.approx(run.report["kernel_seconds"])
    run.result.said("The longest kernels", f" 1 x 1  {kernel['place']}\n")


@pytest.mark.parametrize(
    "env, rank",
    [
        ({"OMPI_COMM_WORLD_RANK": 3}, 3),
        ({"PMI_RANK": 0}, 0),
        ({"SLURM_PROCID": 2, "SLURM_STEP_NUM_TASKS": 4}, 2),
        ({"SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": 1}, None),
    ],
)
def test_a_report_has_its_rank(server, observe, remedies, env, rank):
    run = observe(server.address, remedies, "timed_once", env=env)
    assert run.report["rank"] == rank
    assert (
        ("(rank" in run.result.stderr)
        == (f"(rank {rank}, " in run.result.stderr)
        == (rank is not None)
    )
