"""The images of the SPIR-V tests' programs: bare, in clang 22's ELF file, and in a wrapper."""

import struct

from fuzz.seeds.images import image, wrapped_image
from harness import ROOT
from harness.spirv import Compiler


def bare(program):
    elf = image(program)
    (table,), (count,) = struct.unpack_from("<Q", elf, 40), struct.unpack_from("<H", elf, 60)
    sections = (struct.unpack_from("<QQ", elf, table + 64 * i + 24) for i in range(count))
    contents = (elf[offset : offset + size] for offset, size in sections)
    return next(content for content in contents if content.startswith(b"\x03\x02\x23\x07"))


def wrapped(content):
    header = struct.pack("<4sIQQQ", b"\x10\xff\x10\xad", 1, 72 + len(content), 32, 40)
    return header + struct.pack("<HHIQQQQ", 0, 0, 0, 0, 0, 72, len(content)) + content


def compiler():
    return Compiler(ROOT / "build-fuzz/bin/omp-remote")


def valid():
    clang = compiler()
    yield bare(clang.build("first_file.c", clang.build("second_file.c", "-c")))
    yield bare(clang.build("globals.c"))
    yield bare(clang.build("printing.c"))
    yield bare(clang.build("widths.c"))
    small = clang.build("refused.c")
    yield image(small)
    yield wrapped_image(small)
    yield wrapped(wrapped(bare(small)))


def invalid():
    clang = compiler()
    for macro in ("TASK", "POINTER", "FORMAT", "WIDTH"):
        yield bare(clang.build("refused.c", f"-D{macro}"))
