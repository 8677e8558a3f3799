/* The functions of AMD's HSA runtime. They are usable once omr_driver_count() has started it. */
#ifndef OMR_PLUGINS_HSA_API_H
#define OMR_PLUGINS_HSA_API_H

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include "plugins/common/dynamic_api.h"

extern const struct omr_dynamic_api omr_hsa_library;

#define OMR_HSA_CALLS(X)                             \
	X(hsa_agent_get_info)                        \
	X(hsa_agent_iterate_isas)                    \
	X(hsa_amd_agent_iterate_memory_pools)        \
	X(hsa_amd_agents_allow_access)               \
	X(hsa_amd_memory_async_copy)                 \
	X(hsa_amd_memory_pool_allocate)              \
	X(hsa_amd_memory_pool_free)                  \
	X(hsa_amd_memory_pool_get_info)              \
	X(hsa_amd_profiling_get_dispatch_time)       \
	X(hsa_amd_profiling_set_profiler_enabled)    \
	X(hsa_amd_register_system_event_handler)     \
	X(hsa_code_object_reader_create_from_memory) \
	X(hsa_code_object_reader_destroy)            \
	X(hsa_executable_create_alt)                 \
	X(hsa_executable_destroy)                    \
	X(hsa_executable_freeze)                     \
	X(hsa_executable_get_symbol_by_name)         \
	X(hsa_executable_load_agent_code_object)     \
	X(hsa_executable_symbol_get_info)            \
	X(hsa_init)                                  \
	X(hsa_isa_get_info_alt)                      \
	X(hsa_iterate_agents)                        \
	X(hsa_queue_add_write_index_relaxed)         \
	X(hsa_queue_create)                          \
	X(hsa_queue_destroy)                         \
	X(hsa_queue_load_read_index_scacquire)       \
	X(hsa_shut_down)                             \
	X(hsa_signal_create)                         \
	X(hsa_signal_destroy)                        \
	X(hsa_signal_load_scacquire)                 \
	X(hsa_signal_store_screlease)                \
	X(hsa_signal_wait_scacquire)                 \
	X(hsa_status_string)                         \
	X(hsa_system_get_info)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define OMR_HSA_POINTER(name) __typeof__(name) *name;
extern struct omr_hsa_api {
	OMR_HSA_CALLS(OMR_HSA_POINTER)
} omr_hsa;

/* Queries that are newer than Debian's headers. They fail on an older HSA runtime. */
enum {
	OMR_HSA_EXTENSION_MAJOR = 0x207, /* of the system: uint16_t */
	OMR_HSA_EXTENSION_MINOR = 0x208,
	OMR_HSA_CLOCK_FREQUENCY = 0xa016, /* of an agent: uint64_t */
	OMR_HSA_NEAREST_CPU = 0xa113,	  /* of an agent: hsa_agent_t */
};

/* System events that are newer than Debian's headers. Higher numbers are not faults. */
enum {
	OMR_HSA_HARDWARE_EXCEPTION = 1,
	OMR_HSA_MEMORY_ERROR = 2,
};

/* Calls the HSA runtime, and is true on success. Otherwise `err` names the call and the reason. */
#define HSA(err, call, ...) omr_hsa_check(omr_hsa.call(__VA_ARGS__), #call, err)

/* Loads and starts the HSA runtime. Closing the device shuts it down. */
bool omr_hsa_start(struct omr_error *err);

const char *omr_hsa_status_text(hsa_status_t status);
bool omr_hsa_check(hsa_status_t status, const char *call, struct omr_error *err);

#endif
