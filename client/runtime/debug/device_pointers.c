#include "client/runtime/debug/device_pointers.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "client/runtime/debug/call_site.h"
#include "core/os/stderr.h"
#include "core/util/source_location.h"
#include "core/util/text.h"

enum {
	REMEMBERED = 256
};

static struct omr_device_pointer pointers[REMEMBERED];
static _Atomic unsigned added;

static const struct omr_device_pointer *newest_containing(uint64_t address)
{
	for (unsigned i = 1, count = added; i <= REMEMBERED; i++) {
		const struct omr_device_pointer *pointer = &pointers[(count - i) % REMEMBERED];

		if (address - pointer->address < pointer->size)
			return pointer;
	}
	return NULL;
}

static void explain(uint64_t address)
{
	const struct omr_device_pointer *pointer = newest_containing(address);
	struct omr_text text =
		omr_text_format("host code touched the device address %#" PRIx64, address);

	if (!pointer && address - OMR_DEVICE_ADDRESSES >= OMR_DEVICE_ADDRESSES_SIZE)
		return;
	if (pointer) {
		struct omr_short_string name = omr_source_expression(pointer->name);
		const char *quote = name.text[0] ? "'" : "";

		omr_text_append(&text,
				", at offset %" PRIu64 " of %s%s%s (%" PRIu64
				" bytes on device %u), which the program got at %s",
				address - pointer->address, quote,
				name.text[0] ? name.text : "memory", quote, pointer->size,
				pointer->device, omr_source_location(pointer->location).text);
	}
	omr_call_site_resolve(text.text, sizeof(text.text));
	omr_print_notice(
		"%s.\nThat memory is in the server's process, so no library here can use it, "
		"not even cuBLAS or a GPU-aware MPI. Give the library the host's copy after "
		"`target update from`, or do the work in a target region.",
		text.text);
}

/* A handler that the program installs later may call this one, and expects it to be fatal too. */
static void handle_fault(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (info && info->si_code > 0)
		explain((uintptr_t)info->si_addr);
	signal(number, SIG_DFL);
	/* Returning repeats a real fault, so that a core dump shows the instruction. */
	if (!info || info->si_code <= 0)
		raise(number);
}

static void watch_for_faults(void)
{
	struct sigaction old, ours = {.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO};

	if (sigaction(SIGSEGV, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
		sigaction(SIGSEGV, &ours, NULL);
}

void omr_device_pointers_add(const struct omr_device_pointer *pointer)
{
	static pthread_once_t watching = PTHREAD_ONCE_INIT;
	static atomic_flag writing = ATOMIC_FLAG_INIT;
	const struct omr_device_pointer *known;

	pthread_once(&watching, watch_for_faults);
	/* Losing a record costs only a name, so a second thread does not wait. */
	if (atomic_flag_test_and_set(&writing))
		return;
	/* A loop that gets the same pointers again must not push the others out. */
	known = newest_containing(pointer->address);
	if (!known || known->size != pointer->size || known->name != pointer->name ||
	    known->location != pointer->location)
		pointers[added++ % REMEMBERED] = *pointer;
	atomic_flag_clear(&writing);
}
