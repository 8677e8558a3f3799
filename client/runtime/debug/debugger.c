#include "client/runtime/debug/debugger.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "core/os/stderr.h"
#include "proto/constants.h"

static atomic_bool attached;

/* gdb stops here, and attaches to the process, or detaches from all for 0. */
__attribute__((visibility("default"), noinline)) void omp_remote_debugger_hook(uint32_t process);

void omp_remote_debugger_hook(uint32_t process)
{
	__asm__ volatile("" : : "D"(process) : "memory");
}

bool omr_debugger_is_gdb(void)
{
	const char *tool = getenv(OMR_DEBUG_VARIABLE);

	return tool && strcmp(tool, "gdb") == 0;
}

void omr_debugger_attach(uint32_t device, uint32_t process)
{
	const char *tool = getenv(OMR_DEBUG_VARIABLE);

	if (!tool || !process)
		return;
	if (strcmp(tool, "none") == 0)
		omr_print_notice("the kernels of device %u run in process %u", device, process);
	attached = true;
	omp_remote_debugger_hook(process);
}

void omr_debugger_detach(void)
{
	if (attached)
		omp_remote_debugger_hook(0);
}
