/*
 * Knows the memory that kernels own, so that the program may copy it: their images' static data,
 * and what they allocate. The rest of the worker stays out of a copy's reach.
 */
#ifndef OMR_PLUGINS_HOST_KERNEL_MEMORY_H
#define OMR_PLUGINS_HOST_KERNEL_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* Returns what an image should call for an allocator's function `real`, or NULL for any other. */
void *omr_kernel_memory_wrap(const char *name, void *real);

/* Record a range of static data, and forget the range that begins at an address. */
void omr_kernel_memory_add(uint64_t address, uint64_t size);
void omr_kernel_memory_remove(uint64_t address);

/* Implements `owns` of plugins/backend.h. No kernel may be running. */
bool omr_kernel_memory_holds(uint64_t address, uint64_t size);

#endif
