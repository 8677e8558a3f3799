"""Prometheus's own checker, on the metrics of a server that has done some work."""

import re
import subprocess
from urllib.request import ProxyHandler, build_opener

import pytest

from harness.system import debian

pytestmark = pytest.mark.unsanitized


def check(page):
    debian.require("mmdebstrap")  # The sign that this machine is set up to download for the rigs.
    promtool = debian.file_from("prometheus", "usr/bin/promtool")
    done = subprocess.run([promtool, "check", "metrics"], input=page, capture_output=True)
    return done.returncode, done.stdout + done.stderr


def test_promtool_finds_nothing_wrong(start_server, programs):
    server = start_server("host:2", options=("--metrics", "127.0.0.1:0"))
    server.run(programs[0], 32, 20).succeeded()
    url = re.search(r"metrics at (\S+)", server.process.stderr)[1]
    with build_opener(ProxyHandler({})).open(url) as response:
        page = response.read()

    assert b"\nomp_remote_sessions_started_total 1\n" in page
    assert check(page) == (0, b"")
    assert check(page.replace(b"_total", b""))[0] != 0
