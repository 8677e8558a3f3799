/*
 * The functions that exports.def leads to, under LIBOMPTARGET_PLUGIN=remote. They are the only
 * code that may end the program.
 */
#ifndef OMR_CLIENT_RUNTIME_API_ENTRY_H
#define OMR_CLIENT_RUNTIME_API_ENTRY_H

#include <stddef.h>

#include "client/runtime/abi/abi.h"

/* registration.c */
void omr_register(const struct omr_abi_binary *binary);
void omr_unregister(const struct omr_abi_binary *binary);
/* At the very end of exit(), for what omr_unregister() has put off. */
void omr_unregister_all(void);
void omr_register_requires(int64_t flags);

/* directives.c. The nowait forms have more arguments, which are of no use: the task has run. */
typedef int omr_target_entry(const struct omr_abi_location *location, int64_t device, int32_t teams,
			     int32_t threads, const void *key,
			     const struct omr_abi_arguments *arguments);
typedef void omr_data_entry(const struct omr_abi_location *location, int64_t device, int32_t count,
			    void **bases, void *const *begins, const int64_t *sizes,
			    const int64_t *types, const char *const *names,
			    omr_abi_mapper *const *mappers);
omr_target_entry omr_target, omr_target_nowait;
omr_data_entry omr_enter, omr_enter_nowait, omr_exit, omr_exit_nowait, omr_update,
	omr_update_nowait;

/* items.c */
int64_t omr_mapper_count(void *handle);
omr_abi_mapper omr_mapper_push;

/* queries.c */
int omr_device_count(void);
const char *omr_uid_from_device(int device);
int omr_device_from_uid(const char *uid);
int omr_print_device(int64_t device);
void omr_set_info(uint32_t bits);
void omr_show_tables(void);

/* memory.c */
void *omr_allocate(size_t size, int device);
void omr_release(void *address, int device);
int omr_is_present(const void *pointer, int device);
int omr_is_accessible(const void *pointer, size_t size, int device);
void *omr_mapped_pointer(const void *pointer, int device);
int omr_associate(const void *host, const void *address, size_t size, size_t offset, int device);
int omr_disassociate(const void *host, int device);
void *omr_allocate_host(size_t size);
void omr_release_host(void *pointer);
void *omr_pin(void *pointer);

/* copies.c */
int omr_copy(void *to, const void *from, size_t size, size_t to_offset, size_t from_offset,
	     int to_device, int from_device);
int omr_copy_async(void *to, const void *from, size_t size, size_t to_offset, size_t from_offset,
		   int to_device, int from_device, int dependence_count, void *const *dependences);
int omr_copy_rectangle(void *to, const void *from, size_t element_size, int rank,
		       const size_t *volume, const size_t *to_offsets, const size_t *from_offsets,
		       const size_t *to_dimensions, const size_t *from_dimensions, int to_device,
		       int from_device);
int omr_copy_rectangle_async(void *to, const void *from, size_t element_size, int rank,
			     const size_t *volume, const size_t *to_offsets,
			     const size_t *from_offsets, const size_t *to_dimensions,
			     const size_t *from_dimensions, int to_device, int from_device,
			     int dependence_count, void *const *dependences);
void *omr_fill(void *to, int value, size_t size, int device);
void *omr_fill_async(void *to, int value, size_t size, int device, int dependence_count,
		     void *const *dependences);

/* refusals.c */
uintptr_t omr_nothing(void);
_Noreturn void omr_refuse_shared(void);
_Noreturn void omr_refuse_interop(void);
_Noreturn void omr_refuse_interop_construct(const struct omr_abi_location *location);
_Noreturn void omr_refuse_extension(void);
_Noreturn void omr_refuse_old_compiler(void);
_Noreturn void omr_refuse_gcc(void);

#endif
