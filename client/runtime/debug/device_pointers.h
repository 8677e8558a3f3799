/*
 * Explains the crash of a program that uses a device pointer on the host, as cuBLAS or a GPU-aware
 * MPI would. The first pointer installs a handler for SIGSEGV, unless the program has its own.
 */
#ifndef OMR_CLIENT_RUNTIME_DEBUG_DEVICE_POINTERS_H
#define OMR_CLIENT_RUNTIME_DEBUG_DEVICE_POINTERS_H

#include <stdint.h>

/*
 * The range for device addresses: below executables and Linux's usual mappings, above those of a
 * process with an unlimited stack, and clear of the sanitizers' heaps. The range is left unmapped:
 * a reservation would count against `ulimit -v`, and valgrind would use gigabytes to track it.
 */
#define OMR_DEVICE_ADDRESSES UINT64_C(0x300000000000)
#define OMR_DEVICE_ADDRESSES_SIZE UINT64_C(0x200000000000)

/* Device memory whose address the program has been given. */
struct omr_device_pointer {
	uint64_t address, size;
	uint32_t device;
	const char *name, *location; /* the compiler's strings, or NULL */
};

/* Remembers the memory, in place of the oldest of a few hundred. */
void omr_device_pointers_add(const struct omr_device_pointer *pointer);

#endif
