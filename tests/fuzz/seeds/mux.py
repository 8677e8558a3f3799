"""A login's chatter, and then a frame of each kind."""

import struct

PING, DATA, CLOSE, NEWS = 0, 1, 2, 6


def frame(kind, payload=b""):
    return struct.pack("<III", kind, 1, len(payload)) + payload


def valid():
    frames = frame(PING) + frame(DATA, b"bytes") + frame(NEWS, b"queued\0") + frame(CLOSE)
    yield b"Welcome\r\n\n" + frames
