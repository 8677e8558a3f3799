"""Subprocesses that cannot hang a test or outlive it."""

import ctypes
import glob
import os
import select
import shlex
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# Generous, because it only ever turns a hang into a failure.
TIMEOUT = 60


def idle_seconds():
    """Returns the time for which the machine's cores have been idle, summed over the cores."""
    with open("/proc/stat") as stat:
        return int(stat.readline().split()[4]) / os.sysconf("SC_CLK_TCK")


class Deadline:
    """A time limit that does not measure the machine's speed.

    A limit below TIMEOUT passes only once cores have also been idle for that long. So it catches a
    product that waits too long for a timer, and spares one that waits for a core.
    """

    def __init__(self, seconds):
        self._seconds = seconds
        self._start, self._idle_at_start = time.monotonic(), idle_seconds()

    @property
    def passed(self):
        elapsed = time.monotonic() - self._start
        if elapsed < self._seconds:
            return False
        return elapsed >= TIMEOUT or idle_seconds() - self._idle_at_start >= self._seconds


def wait_until(condition, what, timeout=TIMEOUT):
    """Polls `condition` and returns its first true value."""
    deadline = Deadline(timeout)
    while not (value := condition()):
        assert not deadline.passed, f"waited {timeout} s for {what}"
        time.sleep(0.005)
    return value


@dataclass(frozen=True, repr=False)
class Result:
    command: str
    status: int  # -N for death by signal N
    stdout: str
    stderr: str

    def __str__(self):
        return (
            f"$ {self.command}\nstatus {self.status}\n"
            f"--- stdout\n{self.stdout[-4000:]}--- stderr\n{self.stderr[-4000:]}"
        )

    def succeeded(self):
        assert self.status == 0, str(self)
        return self

    def failed(self, *words):
        """Asserts a non-zero status, and that standard error has all these words."""
        assert self.status != 0, str(self)
        return self.said(*words)

    def said(self, *words):
        for word in words:
            assert str(word) in self.stderr, f"no {str(word)!r} on stderr\n{self}"
        return self


class Process:
    """A running command. Its output goes to files, so it never blocks on a full pipe."""

    def __init__(self, *command, merge_output=False, **popen_options):
        words = [str(word) for word in command]
        self.command = shlex.join(words)
        self._stdout = tempfile.TemporaryFile("a+b")
        self._stderr = tempfile.TemporaryFile("a+b")
        self._popen = subprocess.Popen(
            words,
            stdin=subprocess.PIPE,
            stdout=self._stdout,
            stderr=self._stdout if merge_output else self._stderr,
            start_new_session=True,
            **popen_options,
        )
        self.pid = self._popen.pid

    @staticmethod
    def _read(file):
        size = os.fstat(file.fileno()).st_size
        return os.pread(file.fileno(), size, 0).decode(errors="replace")

    @property
    def stdout(self):
        return self._read(self._stdout)

    @property
    def stderr(self):
        return self._read(self._stderr)

    @property
    def running(self):
        return self._popen.poll() is None

    def _result(self):
        return Result(self.command, self._popen.returncode, self.stdout, self.stderr)

    def wait_for_output(self, text, timeout=TIMEOUT):
        what = f"{text!r} from {self.command}"
        wait_until(lambda: not self.running or text in self.stdout, what, timeout)
        assert text in self.stdout, f"ended without printing {text!r}\n{self._result()}"

    def wait_for_stderr(self, text, timeout=TIMEOUT):
        what = f"{text!r} on standard error from {self.command}"
        wait_until(lambda: not self.running or text in self.stderr, what, timeout)
        assert text in self.stderr, f"ended without saying {text!r}\n{self._result()}"

    def tell(self, text):
        self._popen.stdin.write(text.encode())
        self._popen.stdin.flush()

    def send_signal(self, number):
        self._popen.send_signal(number)

    def finish(self, timeout=TIMEOUT):
        """Closes standard input and waits for the end."""
        self._popen.stdin.close()
        if self.running and not self._ends_before(Deadline(timeout)):
            os.killpg(self.pid, signal.SIGKILL)
            self._popen.wait(TIMEOUT)
            raise AssertionError(f"still running after {timeout} s\n{self._result()}")
        return self._result()

    def _ends_before(self, deadline):
        """Waits on a pidfd, because Popen.wait() would notice the end up to 50 ms late."""
        with open(os.pidfd_open(self.pid)) as pidfd:
            poller = select.poll()
            poller.register(pidfd, select.POLLIN)
            while self.running and not deadline.passed:
                poller.poll(100)
        return not self.running


def run(*command, timeout=TIMEOUT, **options):
    return Process(*command, **options).finish(timeout)


def proc_status(pid):
    """/proc/PID/status as a dictionary, which is empty if the process has gone."""
    with suppress(FileNotFoundError, ProcessLookupError):
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
    return {}


def is_alive(pid):
    return not proc_status(pid).get("State", "Z").startswith("Z")


def children(pid):
    found = set()
    for listing in map(Path, glob.glob(f"/proc/{pid}/task/*/children")):
        with suppress(FileNotFoundError, ProcessLookupError):
            found.update(map(int, listing.read_text().split()))
    return found


def descendants(pid, executable):
    """The living descendants that run the file of this name, which a bundle starts with a dot."""
    found = []
    for child in children(pid):
        with suppress(OSError):
            if Path(f"/proc/{child}/exe").readlink().name.lstrip(".") == executable:
                found.append(child)
        found += descendants(child, executable)
    return found


def adopt_orphans():
    """Keeps processes that detach, as the link does, among this one's descendants."""
    set_child_subreaper = 36
    assert ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0) == 0


def reap_children(spared, timeout):
    """Gives other children `timeout` seconds to end. Kills the rest and returns their names."""
    deadline = Deadline(timeout)
    killed = []
    while remaining := children(os.getpid()) - spared:
        for pid in remaining:
            if deadline.passed and is_alive(pid):
                killed.append(proc_status(pid)["Name"])
                os.kill(pid, signal.SIGKILL)
            with suppress(ChildProcessError):
                os.waitpid(pid, os.WNOHANG)
        time.sleep(0.005)
    return killed
