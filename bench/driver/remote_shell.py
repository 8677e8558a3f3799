"""Stands in for ssh: gives a shell on this machine, at the far end of the relay.

Usage: remote_shell.py RELAY ROUND_TRIP_MS MBIT_PER_S [IGNORED...]
"""

from __future__ import annotations

import os
import secrets
import socket
import subprocess
import sys
import threading

CHUNK = 1 << 16


def send_input(near: socket.socket) -> None:
    while data := os.read(sys.stdin.fileno(), CHUNK):
        near.sendall(data)
    near.shutdown(socket.SHUT_WR)


def connect(listener: socket.socket, port: int) -> tuple[socket.socket, socket.socket]:
    """Gives both ends. Any user could reach the listener, so the far end must see our secret."""
    secret = secrets.token_bytes()
    near = socket.create_connection(("127.0.0.1", port))
    near.sendall(secret)
    far = listener.accept()[0]
    if far.recv(len(secret), socket.MSG_WAITALL) != secret:
        sys.exit("remote_shell: something else has connected")
    for end in near, far:
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return near, far


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.argv[1], str(listener.getsockname()[1]), *sys.argv[2:4]]
        relay = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert relay.stdout
        near, far = connect(listener, int(relay.stdout.readline()))
    with far:
        subprocess.Popen(["/bin/sh"], stdin=far.fileno(), stdout=far.fileno())
    threading.Thread(target=send_input, args=[near], daemon=True).start()
    while data := near.recv(CHUNK):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    relay.kill()


if __name__ == "__main__":
    main()
