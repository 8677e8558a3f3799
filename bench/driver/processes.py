"""Child processes that can neither hang the benchmark nor outlive it, and their memory."""

from __future__ import annotations

import re
import select
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator, Mapping, Sequence

# Generous, because it only ever turns a hang into a failure.
TIMEOUT = 600


class Failure(Exception):
    """A measurement could not be made."""


class Child:
    def __init__(self, command: Sequence[object], env: Mapping[str, str]) -> None:
        self._command = [str(word) for word in command]
        self._errors = tempfile.TemporaryFile("a+")
        self.started = time.perf_counter()
        try:
            self._popen = subprocess.Popen(
                self._command,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                bufsize=0,
            )
        except OSError as error:
            raise Failure(str(error)) from None
        self.pid = self._popen.pid

    def _failure(self, what: str) -> Failure:
        self._errors.seek(0)
        return Failure(f"`{' '.join(self._command)}` {what}\n{self._errors.read()}".strip())

    def read_line(self) -> str:
        """Gives "" once the output has ended."""
        assert self._popen.stdout
        if not select.select([self._popen.stdout], [], [], TIMEOUT)[0]:
            raise self._failure(f"was silent for {TIMEOUT} s")
        return self._popen.stdout.readline().decode()

    def expect_line(self) -> str:
        line = self.read_line()
        if not line:
            raise self._failure("ended too soon")
        return line.strip()

    def resume(self) -> None:
        """Ends a program's pause."""
        assert self._popen.stdin
        self._popen.stdin.write(b"\n")

    def finish(self) -> str:
        """Closes the input and gives the remaining output. The command must succeed."""
        assert self._popen.stdin
        self._popen.stdin.close()
        output = "".join(iter(self.read_line, ""))
        # Without a timeout, which would poll and so blur a short run's time.
        if self._popen.wait():
            raise self._failure(f"ended with status {self._popen.returncode}")
        return output

    def stop(self) -> None:
        with self._errors, self._popen:
            self._popen.terminate()


@contextmanager
def running(command: Sequence[object], env: Mapping[str, str]) -> Iterator[Child]:
    child = Child(command, env)
    try:
        yield child
    finally:
        child.stop()


def _each_process(file: str) -> Iterator[tuple[int, str]]:
    for path in Path("/proc").glob(f"[0-9]*/{file}"):
        with suppress(OSError):
            yield int(path.parent.name), path.read_text(errors="replace")


def descendants(pid: int) -> list[int]:
    children = [child for child, status in _each_process("status") if f"PPid:\t{pid}\n" in status]
    return children + [below for child in children for below in descendants(child)]


def with_argument(argument: str) -> list[int]:
    return [pid for pid, line in _each_process("cmdline") if argument in line.split("\0")]


def program_name(pid: int) -> str:
    return Path(Path(f"/proc/{pid}/cmdline").read_text().split("\0")[0]).name


def cpu_time(pid: int) -> float:
    """Of all its threads. The clock's number is what clock_getcpuclockid would give."""
    return time.clock_gettime(~pid << 3 | 2)


def peak_memory(pid: int) -> int:
    found = re.search(r"^VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text(), re.M)
    if not found:
        raise Failure("this kernel does not report peak memory")
    return int(found[1]) << 10
