"""A TCP proxy to a port on loopback, which breaks connections at chosen bytes."""

import select
import socket
import struct
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

UP, DOWN = "up", "down"
# How a connection ends: both ends hear of it in one of two ways, or the server does not.
MANNERS = ("reset", "close", "half-open")


@dataclass
class Cut:
    direction: str
    offset: int  # counted from when it is planned, or from the cut before it
    manner: str = "reset"


class FaultyProxy:
    def __init__(self, endpoint):
        host, port = endpoint.split(":")
        self.target = (host, int(port))
        self.cuts_made = 0
        self.is_down = False  # connections are then closed at once, as by a tunnel to nowhere
        self._planned = deque()
        self._lock = threading.Lock()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._open = [self._listener]
        self.endpoint = "%s:%d" % self._listener.getsockname()
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._shut(self._open)
        for end in self._open:
            end.close()

    @staticmethod
    def _shut(ends):
        for end in list(ends):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def plan(self, *cuts):
        with self._lock:
            self._planned.extend(cuts)

    @property
    def pending(self):
        return len(self._planned)

    def go_down(self):
        self.is_down = True
        self._shut(self._open[1:])

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _pass(self, direction, data):
        """Gives what may pass, and the cut that follows it, if any."""
        with self._lock:
            if not self._planned or self._planned[0].direction != direction:
                return data, None
            cut = self._planned[0]
            if cut.offset >= len(data):
                cut.offset -= len(data)
                return data, None
            self.cuts_made += 1
            return data[: cut.offset], self._planned.popleft()

    def _carry(self, client, server):
        """Returns the manner in which the connection is to end."""
        while True:
            for source in select.select([client, server], [], [])[0]:
                direction, sink = (UP, server) if source is client else (DOWN, client)
                if not (received := source.recv(1 << 16)):
                    return "close"
                data, cut = self._pass(direction, received)
                sink.sendall(data)
                if cut:
                    return cut.manner

    def _serve(self, client):
        ends, manner = [client], "close"
        with suppress(OSError, ValueError):
            if not self.is_down:
                ends.append(socket.create_connection(self.target))
                self._open += ends
                for end in ends:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                manner = self._carry(*ends)
        for end in ends[:1] if manner == "half-open" else ends:
            if manner == "reset":
                end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            end.close()
