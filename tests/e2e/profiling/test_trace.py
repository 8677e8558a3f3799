"""The trace: its lanes, their one clock, and names that stay text."""

from collections import defaultdict

import pytest

ODD_PLACE = 'a "b"\\\n\x1b[31m\t\N{LATIN SMALL LETTER E WITH ACUTE}.c:7:1'
NANOSECOND = 0.001


def end(event):
    return event["ts"] + event["dur"]


def row(event):
    return event["pid"], event["tid"]


def lane_names(run, category):
    names = {row(event): event["args"]["name"] for event in run.events if event["ph"] == "M"}
    return sorted({(names[each["pid"], 0], names[row(each)]) for each in run.slices(category)})


@pytest.mark.threaded
def test_there_are_lanes_for_threads_the_network_and_each_device(start_server, observe, program):
    run = observe(start_server("host:2").address, program, "two_threads")
    calls = run.slices("construct")
    assert {call["pid"] for call in calls} == {run.report["process"]}
    assert len({call["tid"] for call in calls}) == 2
    assert lane_names(run, "upload") == [("link", "to device 0"), ("link", "to device 1")]
    assert lane_names(run, "download") == [("link", "from device 0"), ("link", "from device 1")]
    devices = [(group, name.split(":")[0]) for group, name in lane_names(run, "kernel")]
    assert devices == [("devices", "device 0"), ("devices", "device 1")]
    kernels = run.slices("kernel")
    assert len(kernels) == 8 and all("fetch_from" in kernel["name"] for kernel in kernels)
    seconds = sum(kernel["dur"] for kernel in kernels) / 1e6
    assert seconds == pytest.approx(run.report["kernel_seconds"])

    # Perfetto drops a slice that is neither inside the one before it nor after it.
    open_slices = defaultdict(list)
    slices = [event for event in run.events if event["ph"] == "X"]
    for event in sorted(slices, key=lambda event: (event["ts"], -event["dur"])):
        ends = open_slices[row(event)]
        while ends and ends[-1] <= event["ts"] + NANOSECOND / 2:
            ends.pop()
        assert event["dur"] >= 0 and (not ends or end(event) <= ends[-1] + NANOSECOND / 2), event
        ends.append(end(event))


def test_kernels_lie_inside_the_constructs_that_wait_for_them(
    server, slow_network, observe, program
):
    """A worker's clock starts at 0 when its device opens, so it is never the program's."""
    run = observe(slow_network(server, round_trip_ms=100).address, program, "steps")
    kernels, downloads = run.slices("kernel")[:5], run.slices("download")
    calls = [call for call in run.slices("construct") if call["name"] == downloads[0]["name"]]
    assert len(calls) == len(kernels) == len(downloads) == 5
    for call, kernel, download in zip(calls, kernels, downloads):
        assert kernel["args"] == {"place": call["name"], "launches": 1}
        assert call["ts"] < kernel["ts"] < download["ts"] and end(download) < end(call)
    # Each way takes 50 ms or more, which leaves this much for doubt about the clocks.
    assert kernels[-1]["ts"] - calls[-1]["ts"] > 10_000 < end(calls[-1]) - end(kernels[-1])


def test_file_names_stay_text(server, observe, program):
    run = observe(server.address, program, "oddly_named")
    places = {ODD_PLACE, "latin\\xe9.c:9:1"}
    assert {wait["place"] for wait in run.waits("data")} == places
    assert {kernel["args"]["place"] for kernel in run.slices("kernel")} == places
    assert places <= {call["name"] for call in run.slices("construct")}
    run.result.said('a "b"\\\\x0a\\x1b[31m\\x09\N{LATIN SMALL LETTER E WITH ACUTE}.c:7:1 waited')
    assert "\x1b" not in run.result.stderr


def test_the_programs_name_stays_text(server, user, observe, program):
    name = 'it\'s "odd"\x1b\n'
    (user.home / name).symlink_to(program)
    run = observe(server.address, f"./{name}", "end_by__exit")
    assert run.report["program"] == name
    assert {"name": name} in [event["args"] for event in run.events if event["ph"] == "M"]
    run.result.said('it\'s "odd"\\x1b\\x0a (process')
