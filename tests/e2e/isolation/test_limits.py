"""Each limit refuses what is beyond it by name, and allows what is within it."""

import signal
import time

import pytest

from harness.process import is_alive, wait_until
from harness.programs import SMOKE_OUTPUT, build, location, source_of, start_paused


def line(mark):
    return location("resource_abuse.c", mark)


def test_memory_limit_on_maps(confined, resource_abuse):
    server = confined("host", "--memory-limit", "8M")
    server.run(resource_abuse, "maps", 8).succeeded()
    server.run(resource_abuse, "maps", 9).failed("--memory-limit is 8 MiB", "'field[", line("map"))


def test_memory_limit_is_for_each_session_and_is_told_once(confined, resource_abuse):
    server = confined("host", "--memory-limit", "8M")
    programs = [
        start_paused(server, resource_abuse, "allocates_mebibytes_until_refused") for _ in "ab"
    ]
    for result in [program.finish().succeeded() for program in programs]:
        assert result.stdout == "8\npaused\n"
        assert result.stderr.count("--memory-limit is 8 MiB") == 1


@pytest.mark.parametrize("way", ["heap", "read-only pages", "file in memory"])
def test_memory_limit_on_what_a_kernel_takes_itself(confined, resource_abuse, way):
    server = confined("host", "--memory-limit", "8M")
    server.run(resource_abuse, "hoards", way).failed("--memory-limit is 8 MiB", line("hoard"))


def test_a_worker_is_the_first_to_go_when_the_node_is_full(server, resource_abuse):
    program = start_paused(server, resource_abuse, "stands_by")
    (worker,) = server.workers
    with open(f"/proc/{worker}/oom_score_adj") as score:
        assert int(score.read()) == 1000
    program.finish().succeeded()


@pytest.mark.unsanitized  # A sanitizer's threads are costly.
def test_threads_are_bounded(server, resource_abuse):
    result = server.run(resource_abuse, "breeds")
    if "no more tasks" in result.stderr:
        pytest.skip("this machine's own limit on tasks is below the server's")
    result.failed("more than 4096 threads")


@pytest.mark.unsanitized  # It breaks a sanitizer's count of threads.
def test_a_worker_cannot_hide_behind_its_first_threads_end(server, resource_abuse):
    server.run(resource_abuse, "beheads").failed("ended the worker's first thread")


@pytest.mark.threaded
def test_kernel_timeout_names_the_kernel(confined, resource_abuse):
    server = confined("host", "--kernel-timeout", "1")
    started = time.monotonic()
    server.run(resource_abuse, "hangs").failed("--kernel-timeout of 1 s", "_hangs_l", line("hang"))
    assert time.monotonic() - started >= 1


def test_kernel_cannot_stop_its_own_clock(confined, clang19):
    timeout_evasion = clang19.build(source_of("timeout_evasion.c"))
    server = confined("host", "--kernel-timeout", "0.5")
    for program in server.start(timeout_evasion), server.start(timeout_evasion, "new laps"):
        program.finish().failed("--kernel-timeout of 0.5 s")


def test_kernel_timeout_is_for_one_kernel_that_is_running(confined, resource_abuse):
    server = confined("host", "--kernel-timeout", "2")
    programs = [server.start(resource_abuse, name) for name in ("runs_many_short_kernels", "idles")]
    for program in programs:
        program.finish().succeeded()


@pytest.mark.unsanitized  # The kernel must print 64 MiB within its time.
def test_a_kernel_is_not_timed_while_its_client_does_not_read(confined, resource_abuse):
    server = confined("host", "--kernel-timeout", "5")
    program = start_paused(server, resource_abuse, "prints_after_a_pause", 16384)
    program.tell("\n")
    program.wait_for_output("0\n")
    program.send_signal(signal.SIGSTOP)
    # A kernel that starts later and meets the limit shows that the limit has passed for the first.
    server.run(resource_abuse, "hangs").failed("--kernel-timeout of 5 s")
    program.send_signal(signal.SIGCONT)
    assert program.finish().succeeded().stdout.endswith(" 16383\n")


@pytest.mark.parametrize(
    "option, value, words",
    [
        ("--max-map-items", "1000", "--max-map-items is 1000"),
        ("--max-request-size", "16K", "--max-request-size of 16 KiB"),
        ("--max-request-size", "100K", "--max-request-size of 100 KiB"),
    ],
)
def test_size_of_a_construct(confined, clang19, option, value, words):
    program = clang19.build(source_of("many_items.c"))
    server = confined("host", option, value)
    server.run(program, 100).succeeded()
    server.run(program, 5000).failed(words)


def test_size_of_an_image(confined, clang19):
    smoke = build(clang19, "smoke.c")
    confined("host", "--max-image-size", "1K").run(smoke).failed(
        "--max-image-size is 1 KiB", "smoke"
    )
    assert confined("host", "--max-image-size", "1M").run(smoke).stdout == SMOKE_OUTPUT


@pytest.mark.threaded
def test_size_of_buffered_output(confined, resource_abuse):
    server = confined("host", "--max-output-buffer", "2M")
    assert len(server.run(resource_abuse, "writes", 2).succeeded().stdout) == 2 << 20
    assert len(server.run(resource_abuse, "prints", 1024).succeeded().stdout) == 4 << 20
    server.run(resource_abuse, "writes", 3).failed("--max-output-buffer of 2 MiB")
    server.run(resource_abuse, "writes_and_lingers").failed("--max-output-buffer of 2 MiB")


def test_a_flood_meets_the_default_limit(server, resource_abuse):
    server.run(resource_abuse, "writes", 1280).failed(
        "--max-output-buffer of 64 MiB", line("write")
    )


def test_a_hung_kernel_is_gone_soon_after_its_program(server, resource_abuse):
    program = server.start(resource_abuse, "hangs")
    program.wait_for_output("hanging")
    (worker,) = server.workers
    program.send_signal(signal.SIGKILL)
    program.finish()
    wait_until(lambda: not is_alive(worker), "the worker to end", timeout=5)


def test_abusive_kernels_harm_only_their_own_sessions(server, resource_abuse, full):
    neighbour = start_paused(server, resource_abuse, "stands_by")
    server.run(resource_abuse, "resizes").succeeded()
    server.run(resource_abuse, "closes").failed("_closes_l", "SIGKILL")
    for seed in range(100 if full else 6):
        result = server.run(resource_abuse, "scribbles", seed)
        assert "called exit" not in result.stderr, "it found nothing to scribble on"
    neighbour.finish().succeeded()
    server.run(resource_abuse, "stands_by").succeeded()


def test_a_second_key_finds_nothing_in_device_memory(server, clang19, new_user):
    program = clang19.build(source_of("residue.c"))
    server.run(program).succeeded()
    stranger = new_user("stranger")
    server.manage("authorize", stranger.key, "stranger").succeeded()
    stranger.offload(server.address, program).succeeded()
