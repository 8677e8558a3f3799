"""Passes random bytes from the host through devices 0 and 1 and back. It needs no image."""

import ctypes
import os

HOST, SIZE = -1, 5_000_001
allocate, copy = ctypes.CDLL(None).omp_target_alloc, ctypes.CDLL(None).omp_target_memcpy
allocate.argtypes, allocate.restype = (ctypes.c_size_t, ctypes.c_int), ctypes.c_void_p
copy.argtypes = 2 * [ctypes.c_void_p] + 3 * [ctypes.c_size_t] + 2 * [ctypes.c_int]

sent, received = os.urandom(SIZE), ctypes.create_string_buffer(SIZE)
first, second = allocate(SIZE, 0), allocate(SIZE, 1)
copy(first, sent, SIZE, 0, 0, 0, HOST)
copy(second, first, SIZE, 0, 0, 1, 0)
copy(received, second, SIZE, 0, 0, HOST, 1)
assert received.raw == sent
