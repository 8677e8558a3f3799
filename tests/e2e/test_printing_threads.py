"""Threads on both sides share the worker's notes, the pipes and the library's reading of notes."""

from harness.programs import build


def test_lines_from_many_threads_each_arrive_once_and_whole(start_server, clang19):
    result = start_server("host:2").run(build(clang19, "printing_threads.c")).succeeded()
    expected = [f"{kernel} {line}" for kernel in range(24) for line in range(40)]
    assert sorted(result.stdout.splitlines()) == sorted(expected)
