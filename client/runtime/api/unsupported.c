/* Entry points that need no action, and those that a remote device cannot support. */
#include <stdio.h>

#include "client/runtime/api/entry.h"
#include "client/runtime/session/fatal.h"
#include "core/util/clang_versions.h"
#include "core/util/source_location.h"

uintptr_t omr_api_no_op(void)
{
	return 0;
}

static _Noreturn void fail_at(const struct omr_abi_location *location, const char *text)
{
	struct omr_error err;

	omr_error_set(&err, OMR_ERR_UNSUPPORTED, "%s", text);
	snprintf(err.where, sizeof(err.where), "%s",
		 omr_source_location(omr_abi_location_text(location)).text);
	omr_fatal(&err);
}

void omr_unsupported_shared_memory(void)
{
	fail_at(NULL,
		"the program asks for memory that host and device share "
		"(llvm_omp_target_alloc_shared), and a remote device has none. Use omp_target_alloc "
		"or map the data.");
}

void omr_unsupported_interop_construct(const struct omr_abi_location *location)
{
	fail_at(location,
		"interop is not supported: the driver's handles are on the node, where this program "
		"cannot use them. Remove the interop construct, or run the program on the node.");
}

void omr_unsupported_interop(void)
{
	omr_unsupported_interop_construct(NULL);
}

void omr_unsupported_extension(void)
{
	fail_at(NULL,
		"LLVM's kernel replay and its CUDA-style launches (-foffload-via-llvm) are not "
		"supported. Use target regions, or run the program on the node.");
}

void omr_unsupported_old_compiler(void)
{
	fail_at(NULL,
		"the program was built by clang 14 or older. Rebuild it with " OMR_SUPPORTED_CLANGS
		".");
}

void omr_unsupported_gcc(void)
{
	fail_at(NULL,
		"this target region was built by gcc, whose offloading omp-remote cannot carry. Rebuild it with " OMR_SUPPORTED_CLANGS
		".");
}
