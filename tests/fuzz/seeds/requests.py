"""Short sessions with a worker. The harness numbers the requests and supplies constructs' data."""

import struct

from harness.net.raw_client import DATA, RECORD, RECORD_PART, ZEROS, block_frame, frame, message

RUNS = 5000

TO, FROM, ALWAYS, DELETE, PTR_AND_OBJ, PARAM, RETURN, PRIVATE, LITERAL, IMPLICIT = (
    1 << bit for bit in range(10)
)
PRESENT, HOLD, ATTACH = 0x1000, 0x2000, 0x4000
FIRST, SECOND = 2 << 24, 3 << 24  # what the device allocates after one image
ALL_INFO = 0xFFFFFFFF


def request(wait=True, **fields):
    return frame(RECORD, message("Request")(wait=wait, **fields).SerializeToString())


def item(flags, begin, size, base=None, **more):
    return dict(flags=flags, base_address=base or begin, begin=begin, size=size, name=2, **more)


def construct(kind, *items, trips=0, **fields):
    body = {"kind": kind, "items": items}
    if kind == "TARGET":
        body["launch"] = dict(image=1, abi_version=3, teams=[2], threads=[8], trip_count=trips)
    return request(construct=body, location=1, **fields)


def load(number=1, code=b"code"):
    kinds = ["KERNEL", "VARIABLE", "INDIRECT_FUNCTION", "CONSTRUCTOR", "DESTRUCTOR"]
    symbols = [
        dict(kind=kind, name=kind.lower(), host_address=0x900 + 0x40 * i, size=16)
        for i, kind in enumerate(kinds)
    ]
    image = dict(id=number, size=len(code), symbols=symbols, origin="a.out")
    return request(load={"images": [image]}, upload_size=len(code)) + frame(DATA, code)


def session(*requests):
    opening = dict(
        device_count=2, timed=True, address_range_begin=1 << 24, address_range_end=1 << 32
    )
    labels = [";a.c;main;3;1;;", ";a[0:8];a.c;2;6;;"]
    return b"".join([request(open=opening, new_labels=labels), load(), *requests])


def valid():
    array, struct_ = (0x1008, 64), (0x2008, 32)
    pointee = dict(begin=0x3008, size=24, base=0x2010, pointer=0x3008)
    for info in (0, ALL_INFO):
        yield session(
            construct("ENTER", item(TO | HOLD, *array), item(TO | RETURN, *struct_), info=info),
            construct("ENTER", item(TO | PTR_AND_OBJ, **pointee), info=info),
            construct(
                "TARGET",
                item(PARAM | IMPLICIT | TO | FROM, 0x1010, 8, base=0x1008),
                item(PARAM | LITERAL, 7, 8),
                item(PARAM | PRIVATE | TO, 0x4008, 16),
                item(PARAM | TO | ALWAYS, 0x940, 16),
                wait=False,
                info=info,
            ),
            construct("UPDATE", item(FROM | PRESENT, 0x1008, 4, repeats=3, stride=16), info=info),
            construct("UPDATE", item(TO | FROM, *struct_), info=info),
            request(show_table={}),
            construct("EXIT", item(FROM | PTR_AND_OBJ, **pointee), info=info),
            construct("EXIT", item(FROM | HOLD, *array), item(DELETE, *struct_), info=info),
        )
    attached = dict(begin=0x3008, size=16, pointer=0x3008)
    yield session(
        construct(
            "ENTER", item(TO, *struct_), item(TO, 0x3008, 24), item(ATTACH, base=0x2010, **attached)
        ),
        construct(
            "TARGET",
            item(PARAM | PRIVATE | ATTACH, base=0x4008, **attached),
            item(PARAM, 0x3010, 0),
            item(PTR_AND_OBJ, 0x7008, 0, base=0x2020),
        ),
    )
    for closure in (PARAM | TO, PARAM | TO | PRIVATE):
        capture = item(PTR_AND_OBJ | LITERAL | IMPLICIT, base=0x5010, **attached)
        yield session(construct("TARGET", item(TO, 0x3008, 24), item(closure, 0x5008, 16), capture))
    yield session(
        construct("TARGET", item(PARAM | TO | FROM, 0x10008, 90000), host_hashes=bytes(32))
    )
    yield session(load(2, b"other"), request(unload={"image": 1}), request(unload={"image": 2}))

    spans = [dict(address=FIRST, size=4, repeats=1, stride=8)]
    allocations = [request(allocate={"size": size}) for size in (20000, 64)]
    yield session(
        *allocations,
        request(write={"spans": spans}, upload_size=8),
        block_frame(b"four") + frame(ZEROS, struct.pack("<Q", 4)),
        request(fill=dict(address=FIRST, size=20000, byte=7)),
        request(copy={"to": [{**spans[0], "address": SECOND}], "from": spans}),
        request(read={"spans": [dict(address=FIRST, size=20000)]}),
        request(associate=dict(host_address=0x1008, device_address=SECOND, size=64)),
        construct("UPDATE", item(TO | FROM, *array)),
        request(disassociate={"host_address": 0x1008}),
        request(release={"address": SECOND}),
    )
    yield session(
        *allocations,
        request(send=dict(spans=spans, to_channel=1, copy_id=1)),
        request(receive=dict(spans=spans, from_channel=1, copy_id=3)),
    )
    yield session(frame(RECORD_PART, request(allocate={"size": 8})[4:]), request())


def invalid():
    yield session(load(2, b"!"), construct("TARGET", item(TO | PRESENT, 0x1008, 8)))
    yield session(construct("TARGET", item(TO, 0x1008, 8), trips=13))
    yield session(*(construct("TARGET", trips=trips, wait=False) for trips in (1, 14, 1, 1)))
    yield request(open={}, location=1) + load()
