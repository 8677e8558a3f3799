"""Scripts for a link and a broker. stream.c explains the actions and the kinds of frame."""

from harness.net.raw_client import PROTOCOL, block_frame, frame, message

RUNS = 1000

SERVER, LINK, SAME_KEY, OTHER_KEY = range(4)
WITH_BLOCK, BLOCK_SIZE = 4, 16 << 10
AUTO, ALWAYS, NEVER = range(0x10, 0x13)  # the cache's mode
HEAVY = 0x1F
(
    LINK_RUNS,
    BROKER_RUNS,
    RUN,
    CACHE_ANSWERS,
    PROGRAM_WRITES,
    WORKER_WRITES,
    PROGRAM_READS,
    WORKER_READS,
    CUT,
    TIME_PASSES,
    WORKER_DIES,
    PROGRAM_ENDS,
) = range(12)
SMALL, COMPRESSIBLE, BLOCK, BLOCKS, FLOOD = 2, 4, 8, 12, 14  # plus the device
HELLO = dict(protocol=PROTOCOL, architecture="x86_64", cache=True)


def script(*actions, mode=AUTO):
    """Each action is a number, or a pair of that and its argument."""
    pairs = [action if isinstance(action, tuple) else (action, 0) for action in actions]
    return frame(mode, bytes(action | argument << 4 for action, argument in pairs))


def packet(kind, **fields):
    return frame(kind, message("Packet")(**fields).SerializeToString())


def start(mode=AUTO):
    """A session with both of its workers, and one chunk each way on each."""
    first = [(PROGRAM_WRITES, SMALL), (PROGRAM_WRITES, SMALL + 1), RUN, RUN, RUN]
    return script(*first, (WORKER_WRITES, SMALL), (WORKER_WRITES, SMALL + 1), RUN, RUN, mode=mode)


def valid():
    for mode in (AUTO, ALWAYS, NEVER):
        both = [(PROGRAM_WRITES, BLOCK), (WORKER_WRITES, BLOCK), LINK_RUNS, BROKER_RUNS]
        yield start(mode) + script(*both, CUT, (PROGRAM_WRITES, COMPRESSIBLE), RUN, *both, (CUT, 1))
    yield start() + script((PROGRAM_WRITES, BLOCKS), RUN, RUN, (TIME_PASSES, 11), LINK_RUNS)
    for writes in (PROGRAM_WRITES, WORKER_WRITES):
        yield start(HEAVY) + script(*3 * [(writes, FLOOD), RUN, RUN, RUN], (writes, SMALL), RUN)
    yield start() + packet(
        OTHER_KEY, hello={**HELLO, "session": 1, "attempt": 1, "server_instance": 7}
    )
    yield start() + script(WORKER_DIES, RUN, RUN, PROGRAM_READS)


def invalid():
    header = block_frame(bytes(BLOCK_SIZE))[:-BLOCK_SIZE]
    offer = dict(sequence=2, offered=BLOCK_SIZE, payload=header)
    yield b"".join(
        [
            start(ALWAYS),
            packet(LINK, chunk=offer),
            packet(LINK, chunk=dict(sequence=3, payload=b"behind it", acknowledged=4)),
            script(RUN),
            packet(LINK | WITH_BLOCK, chunk=dict(fills=2)),
        ]
    )
    yield start(ALWAYS) + script((PROGRAM_WRITES, BLOCK), LINK_RUNS) + packet(
        SERVER, chunk={"requests": 2}
    )
    last = dict(sequence=2, payload=b"last", finished=3, closed="it crashed")
    yield start() + packet(SERVER, chunk=last, received=1) + packet(SERVER, probe={"rate": 9})
    yield packet(SERVER, welcome=dict(protocol=PROTOCOL, cache=True, devices=[{}])) + start()
    yield start() + packet(SAME_KEY, hello={**HELLO, "session": 1, "attempt": 5}, received=1)
    yield start() + packet(SAME_KEY, hello=HELLO) + packet(SAME_KEY, chunk={"sequence": 1})
    yield start() + script(CUT, PROGRAM_ENDS, RUN, (TIME_PASSES, 4), RUN, RUN)
    yield start() + script(CUT, RUN, (TIME_PASSES, 15), (TIME_PASSES, 15), BROKER_RUNS)
