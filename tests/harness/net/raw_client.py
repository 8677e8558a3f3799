"""The protocol in Python, written from proto/ alone: a client with no mirror of the table."""

import base64
import ctypes
import functools
import itertools
import struct
import tempfile
from pathlib import Path

import zmq
from google.protobuf import descriptor_pb2, message_factory
from zmq.utils import z85

from harness import ROOT
from harness.process import TIMEOUT, run

RECORD, RECORD_PART, DATA, EVENT, BLOCK, ZEROS = range(1, 7)
FRAME_LIMIT = 65536
CHUNK_LIMIT = 1 << 20
HASH_SIZE = 16
PROTOCOL = 3


@functools.cache
def _message_types():
    with tempfile.NamedTemporaryFile() as compiled:
        sources = sorted(path.relative_to(ROOT) for path in ROOT.glob("proto/*.proto"))
        run("protoc", f"--descriptor_set_out={compiled.name}", *sources, cwd=ROOT).succeeded()
        files = descriptor_pb2.FileDescriptorSet.FromString(Path(compiled.name).read_bytes())
    return message_factory.GetMessages(files.file)


def message(name):
    return _message_types()[f"omr.{name}"]


def key_to_word(key):
    return "omr1_" + base64.urlsafe_b64encode(z85.decode(key)).decode().rstrip("=")


def word_to_key(word):
    return z85.encode(base64.urlsafe_b64decode(word.removeprefix("omr1_") + "="))


def frame(kind, payload):
    return struct.pack("<I", kind << 24 | len(payload)) + payload


def block_frame(block, claimed_hash=bytes(HASH_SIZE)):
    return frame(BLOCK, claimed_hash + block)


def pieces(payload):
    return [payload[start : start + FRAME_LIMIT] for start in range(0, len(payload), FRAME_LIMIT)]


def decompress(payload):
    function = ctypes.CDLL("libzstd.so.1").ZSTD_decompress
    function.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2
    function.restype = ctypes.c_size_t
    plain = ctypes.create_string_buffer(CHUNK_LIMIT)
    size = function(plain, CHUNK_LIMIT, payload, len(payload))
    assert size <= CHUNK_LIMIT
    return plain.raw[:size]


def open_socket(kind):
    socket = zmq.Context.instance().socket(kind)
    socket.linger = 0
    socket.rcvtimeo = socket.sndtimeo = TIMEOUT * 1000
    return socket


class Refused(Exception):
    """The server answered a request with a Failure."""

    def __init__(self, failure):
        super().__init__(failure.text)
        self.cause = failure.Cause.Name(failure.cause)


class RawClient:
    """Speaks to the first device of a server, one request at a time and within one window."""

    def __init__(self, server, name, keys=None):
        public, secret = self.keys = keys or zmq.curve_keypair()
        server.manage("authorize", key_to_word(public), name).succeeded()
        self.socket = open_socket(zmq.DEALER)
        self.socket.curve_publickey, self.socket.curve_secretkey = public, secret
        self.socket.curve_serverkey = word_to_key(server.key)
        self.socket.connect(f"tcp://{server.endpoint}")
        self._sequences = itertools.count(1)
        self._ids = itertools.count(1)
        self._inbox = b""

    def send(self, **body):
        self.socket.send(message("Packet")(**body).SerializeToString())

    def _receive_packet(self):
        head, *payload = self.socket.recv_multipart()
        packet = message("Packet").FromString(head)
        if payload:
            (packet.chunk.payload,) = payload
        if packet.chunk.compressed:
            packet.chunk.payload = decompress(packet.chunk.payload)
        return packet

    def receive(self):
        while (packet := self._receive_packet()).WhichOneof("body") in ("ping", "probe"):
            if packet.HasField("probe"):
                self.send(echo={})
        return packet

    def greet(self, **changes):
        hello = {"protocol": PROTOCOL, "architecture": "x86_64", "session": 1}
        self.send(hello={**hello, **changes})
        return self.receive()

    def write(self, payload):
        self.send(chunk={"channel": 0, "sequence": next(self._sequences), "payload": payload})

    def _read(self, size):
        while len(self._inbox) < size:
            packet = self.receive()
            assert packet.HasField("chunk") and not packet.chunk.closed, packet
            self._inbox += packet.chunk.payload
        taken, self._inbox = self._inbox[:size], self._inbox[size:]
        return taken

    def request(self, upload=b"", **body):
        """Returns the Reply and the downloaded bytes, or raises `Refused`."""
        request = message("Request")(id=next(self._ids), wait=True, upload_size=len(upload), **body)
        *earlier, last = pieces(request.SerializeToString())
        for piece in earlier:
            self.write(frame(RECORD_PART, piece))
        self.write(frame(RECORD, last))
        for piece in pieces(upload):
            self.write(frame(DATA, piece))

        download = b""
        while True:
            (header,) = struct.unpack("<I", self._read(4))
            kind, payload = header >> 24, self._read(header & 0xFFFFFF)
            if kind in (DATA, BLOCK):
                download += payload[HASH_SIZE if kind == BLOCK else 0 :]
            elif kind == ZEROS:
                download += bytes(int.from_bytes(payload, "little"))
            elif kind == EVENT:
                failure = message("Event").FromString(payload).failure
                assert failure.id == request.id, failure
                raise Refused(failure)
            else:
                reply = message("Reply").FromString(payload)
                assert (kind, reply.id) == (RECORD, request.id)
                return reply, download
