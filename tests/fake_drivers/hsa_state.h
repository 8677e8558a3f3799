/* What the parts of the fake libhsa-runtime64 share. */
#ifndef OMR_TESTS_FAKE_DRIVERS_HSA_STATE_H
#define OMR_TESTS_FAKE_DRIVERS_HSA_STATE_H

#pragma GCC visibility push(default)
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
/* The header gives these two no parameter list. */
hsa_status_t hsa_init(void);	  /* NOLINT(readability-redundant-declaration) */
hsa_status_t hsa_shut_down(void); /* NOLINT(readability-redundant-declaration) */
#pragma GCC visibility pop

#include <string.h>

#include "tests/fake_drivers/fake_driver.h"

enum {
	MAX_THREADS = 1024,
	MAX_SHARED_MEMORY = 64 * 1024,
	TICKS_PER_SECOND = 100000000,
	FIRST_CPU = 1, /* agents' handles */
	FIRST_GPU = 3,
};

/* The 64 bytes of the symbol KERNEL.kd. */
struct kernel_descriptor {
	uint32_t shared_memory, scratch, argument_size;
	uint8_t other[44];
	uint16_t properties;
};

enum {
	WAVE_32 = 1 << 10,
	DYNAMIC_STACK = 1 << 11,
};

/* What a call must return at once, if anything. */
hsa_status_t admit(const char *call);
#define ENTER()                                         \
	do {                                            \
		hsa_status_t refusal = admit(__func__); \
		if (refusal)                            \
			return refusal;                 \
	} while (0)

/* For queries: `return ANSWER(uint32_t, 64)` stores into their parameter `value`. */
#define ANSWER(type, ...) (memcpy(value, &(type){__VA_ARGS__}, sizeof(type)), HSA_STATUS_SUCCESS)

const char *architecture(void);
void report_memory_fault(void);
/* Checks and logs a kernel packet. Returns false if the kernel is to fault. */
bool play_dispatch(const hsa_kernel_dispatch_packet_t *packet);

/* Between these two, any store into the packet after its header became valid breaks a rule. */
void watch_packet(void *packet);
void stop_watching(void);

#endif
