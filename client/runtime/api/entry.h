/*
 * Declares the functions that preload/exports.def leads to under LIBOMPTARGET_PLUGIN=remote. Each
 * implements the export of a similar name, and ends the program if it fails.
 */
#ifndef OMR_CLIENT_RUNTIME_API_ENTRY_H
#define OMR_CLIENT_RUNTIME_API_ENTRY_H

#include <stddef.h>

#include "client/runtime/abi/abi.h"

/* register.c */
void omr_tgt_register_lib(const struct omr_abi_binary *binary);
void omr_tgt_unregister_lib(const struct omr_abi_binary *binary);
/* Unloads the images that omr_tgt_unregister_lib() has put off. Runs at the very end of exit(). */
void omr_api_unregister_all(void);
void omr_tgt_register_requires(int64_t flags);

/* target.c. The nowait forms ignore their dependence arguments, as libomp has met those. */
typedef int omr_tgt_kernel_entry(const struct omr_abi_location *location, int64_t device,
				 int32_t teams, int32_t threads, const void *key,
				 const struct omr_abi_arguments *arguments);
typedef void omr_tgt_data_entry(const struct omr_abi_location *location, int64_t device,
				int32_t count, void **bases, void *const *begins,
				const int64_t *sizes, const int64_t *types,
				const char *const *names, omr_abi_mapper *const *mappers);
omr_tgt_kernel_entry omr_tgt_kernel, omr_tgt_kernel_nowait;
omr_tgt_data_entry omr_tgt_data_begin, omr_tgt_data_begin_nowait, omr_tgt_data_end,
	omr_tgt_data_end_nowait, omr_tgt_data_update, omr_tgt_data_update_nowait;

/* device_info.c */
int omr_api_num_devices(void);
int omr_api_is_accessible(const void *pointer, size_t size, int device);
const char *omr_api_uid_from_device(int device);
int omr_api_device_from_uid(const char *uid);
size_t omr_api_gprivate_limit(int device, int group);
int omr_api_team_procs(int device);
int omr_tgt_print_device_info(int64_t device);
void omr_tgt_set_info_flag(uint32_t bits);
void omr_api_dump_mapping_tables(void);

/* alloc.c */
void *omr_api_alloc(size_t size, int device);
void omr_api_free(void *address, int device);
int omr_api_is_present(const void *pointer, int device);
void *omr_api_get_mapped_ptr(const void *pointer, int device);
int omr_api_associate_ptr(const void *host, const void *address, size_t size, size_t offset,
			  int device);
int omr_api_disassociate_ptr(const void *host, int device);
void *omr_api_lock_mem(void *pointer);

/* memcpy.c */
int omr_api_memcpy(void *to, const void *from, size_t size, size_t to_offset, size_t from_offset,
		   int to_device, int from_device);
int omr_api_memcpy_async(void *to, const void *from, size_t size, size_t to_offset,
			 size_t from_offset, int to_device, int from_device, int dependence_count,
			 void *const *dependences);
int omr_api_memcpy_rect(void *to, const void *from, size_t element_size, int rank,
			const size_t *volume, const size_t *to_offsets, const size_t *from_offsets,
			const size_t *to_dimensions, const size_t *from_dimensions, int to_device,
			int from_device);
int omr_api_memcpy_rect_async(void *to, const void *from, size_t element_size, int rank,
			      const size_t *volume, const size_t *to_offsets,
			      const size_t *from_offsets, const size_t *to_dimensions,
			      const size_t *from_dimensions, int to_device, int from_device,
			      int dependence_count, void *const *dependences);
void *omr_api_memset(void *to, int value, size_t size, int device);
void *omr_api_memset_async(void *to, int value, size_t size, int device, int dependence_count,
			   void *const *dependences);

/* unsupported.c */
uintptr_t omr_api_no_op(void);
_Noreturn void omr_unsupported_shared_memory(void);
_Noreturn void omr_unsupported_interop(void);
_Noreturn void omr_unsupported_interop_construct(const struct omr_abi_location *location);
_Noreturn void omr_unsupported_extension(void);
_Noreturn void omr_unsupported_old_compiler(void);
_Noreturn void omr_unsupported_gcc(void);

#endif
