"""Steps of program.c, each with what a sound server would answer. The harness numbers replies."""

import struct

from harness.net.raw_client import (
    DATA,
    EVENT,
    RECORD,
    RECORD_PART,
    ZEROS,
    block_frame,
    frame,
    message,
)

SAME, HASH_DOWNLOADS, FIRST_STEP = 7, 0x7F, 0x80
STEPS = """launch_for_array launch_for_blocks launch_for_nothing launch_in_error enter_for_address
update_around_pointer find_address allocate read_rectangle copy_within_server copy_between_servers
reload show_tables""".split()


def step(name, *answers):
    return b"".join([frame(FIRST_STEP + STEPS.index(name), b""), *answers])


def reply(**fields):
    return frame(RECORD, message("Reply")(**fields).SerializeToString())


def event(**body):
    return frame(EVENT, message("Event")(**body).SerializeToString())


def data(size):
    return frame(DATA, b"x" * size)


def count(kind, size):
    return frame(kind, struct.pack("<Q", size))


def loaded(prints=False):
    return reply(printing_calls=["puts" if prints else "", ""], has_destructors=[False])


def valid():
    output = event(standard_output=b"out\n") + event(standard_error=b"err\n")
    remarks = (
        event(notice="capped")
        + event(timing=dict(request=3, duration=5))
        + event(info="omptarget device 0 info: x")
    )
    yield step("launch_for_array", loaded(), data(8), output, block_frame(b"y" * 16), reply())
    yield step("launch_for_nothing", loaded(prints=True), remarks, reply())
    yield step("launch_for_nothing", loaded()) + step("reload") + step(
        "find_address", loaded()
    ) + reply(addresses=[0x1004])
    yield frame(HASH_DOWNLOADS, b"") + step(
        "launch_for_blocks", loaded(), count(SAME, 64 << 10), count(ZEROS, 16 << 10), reply()
    )
    yield step("enter_for_address", loaded(), reply(addresses=[0x1000])) + step(
        "update_around_pointer", data(16), reply()
    )
    yield step("allocate", loaded(), reply(addresses=[0x1000])) + step(
        "read_rectangle", data(5), count(ZEROS, 7), reply()
    )
    yield step("copy_between_servers", loaded(), loaded(), data(8), count(ZEROS, 24), reply())
    yield step("copy_within_server", loaded(), loaded())
    yield step("show_tables", *[loaded(), reply()] * 3)


def invalid():
    failure = dict(id=3, cause="MAPPING", text="not present\nMap it.", where="a.c:3:1")
    yield step("launch_in_error", loaded(), event(failure=failure))
    yield step("launch_for_nothing", loaded(), event(failure={**failure, "cause": "FAULT"}))
    yield step("allocate", frame(RECORD_PART, loaded()[4:]), reply(), reply(id=9))
    for stray in (data(8), event(failure={"cause": "ABANDONED"})):
        yield step("launch_for_nothing", loaded(), stray)
