"""The server never waits for its log."""

import fcntl
import os
import re
import select
from types import SimpleNamespace

from harness.process import TIMEOUT
from harness.scripted_program import ScriptedProgram

REFUSALS = 1000


def test_unread_log_drops_lines_and_counts_them(start_server, user, raw_client, tmp_path):
    os.mkfifo(tmp_path / "log")
    log = os.open(tmp_path / "log", os.O_RDONLY | os.O_NONBLOCK)
    fcntl.fcntl(log, fcntl.F_SETPIPE_SZ, 4096)
    server = start_server(enter=("sh", "-c", 'exec "$@" 2>"$0"', tmp_path / "log"))
    steps, keys = ScriptedProgram(user, server.address), raw_client(server).keys
    authorised = SimpleNamespace(key=server.key, endpoint=server.endpoint)
    authorised.manage = lambda *_: SimpleNamespace(succeeded=lambda: None)
    for _ in range(REFUSALS):
        client = raw_client(authorised, keys=keys)
        assert client.greet(architecture="\n" * 50).HasField("goodbye")
        client.socket.close()
    steps.take("uld")
    steps.finish()

    text = ""
    while not (notice := re.search(r"dropped (\d+) lines", text)):
        assert select.select([log], [], [], TIMEOUT)[0]
        text += os.read(log, 1 << 16).decode()
    os.close(log)
    dropped = REFUSALS - text.count("architecture mismatch")
    assert 0 < dropped <= int(notice[1]) <= dropped + 1  # with the session's end
