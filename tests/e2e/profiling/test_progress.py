"""The progress line, as a terminal receives it."""

import os
import re
import threading
import tty
from contextlib import suppress

import pytest

LINE = re.compile(r"\x1b7\x1b\[\?7l\x1b\[Komp-remote: ([^\x1b]*)\x1b\[\?7h\x1b8")
ERASE = "\x1b[K"
UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20}
MBIT_PER_S = 16


class Terminal:
    """Runs a program whose standard error is a pseudo-terminal."""

    def __init__(self, user, address, *command, kind="xterm"):
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self._received = b""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        redirect = ("sh", "-c", 'exec "$@" 2>"$0"', os.ttyname(self._slave))
        run = (user.product.client, "run", "--server", address, "--")
        self._process = user.start(*redirect, *run, *command, env={"TERM": kind})

    def _read(self):
        with suppress(OSError):
            while data := os.read(self._master, 4096):
                self._received += data

    def finish(self):
        self._process.finish().succeeded()
        os.close(self._slave)
        self._reader.join()
        os.close(self._master)
        return self._received.decode()


def size(text):
    number, unit = text.split()
    return float(number) * UNITS[unit]


@pytest.mark.parametrize("scenario, verb", [("upload", "sent"), ("download", "received")])
def test_a_long_transfer_shows_its_rate_and_time_left(
    server, user, slow_network, program, scenario, verb
):
    address = slow_network(server, mbit_per_s=MBIT_PER_S).address
    screen = Terminal(user, address, program, scenario, 10).finish()

    shape = verb + r" (.+) of 10 MiB at (.+)/s, (\d+) s left"
    lines = [re.fullmatch(shape, line) for line in LINE.findall(screen)]
    assert len(lines) > 1 and all(lines), screen
    done = [size(line[1]) for line in lines]
    assert done == sorted(done) and done[0] < done[-1]
    for line in lines:
        arrived, rate, left = size(line[1]), size(line[2]), int(line[3])
        # Bytes that are only queued must not count, and figures are rounded down.
        assert rate <= MBIT_PER_S * 1e6 / 8 and arrived / rate > 1.8
        assert left == pytest.approx((size("10 MiB") - arrived) / rate + 0.5, rel=0.15, abs=0.7)
    assert LINE.sub("", screen).replace(ERASE, "") == "begun: done\n"
    assert screen.endswith(ERASE + "done\n")


def test_there_is_no_line_elsewhere(start_server, user, slow_network, program):
    server = start_server()
    addresses = [slow_network(server, mbit_per_s=MBIT_PER_S).address for _ in range(2)]
    kernel = Terminal(user, server.address, program, "small_transfers_around_a_long_kernel")
    dumb = Terminal(user, addresses[0], program, "download", 6, kind="dumb")
    to_file = user.offload(addresses[1], program, "download", 6, env={"TERM": "xterm"})
    assert to_file.succeeded().stderr == dumb.finish() == "begun: done\n"
    assert kernel.finish() == ""
