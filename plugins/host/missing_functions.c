#include "plugins/host/missing_functions.h"

#include <string.h>

#include "core/util/clang_versions.h"
#include "plugins/host/module.h"

#define STUB_COUNT 4096
#define STUBS(count)                                                                               \
	".pushsection .text\n"                                                                     \
	"stubs: .rept " OMR_QUOTE(                                                                 \
		count) "\n call 1f\n .endr\n"                                                      \
		       "1: mov (%rsp), %rdi\n and $-16, %rsp\n call omr_missing_function_called\n" \
		       ".popsection"

enum {
	STUB_SIZE = 5 /* of one call */
};

/* Each stub is one call, whose return address says which stub it was. */
__asm__(STUBS(STUB_COUNT));
extern char stubs[] __attribute__((visibility("hidden")));

static char *messages[STUB_COUNT];
static size_t used;

void omr_missing_function_called(const char *after_stub);

void omr_missing_function_called(const char *after_stub)
{
	omr_host_settings->abort(messages[(after_stub - stubs) / STUB_SIZE - 1]);
}

void *omr_missing_function(const char *message)
{
	size_t i = 0;

	/* An image that is loaded again shares its stubs. */
	while (i < used && strcmp(messages[i], message) != 0)
		i++;
	if (i == used && (used == STUB_COUNT || !(messages[i] = strdup(message))))
		return NULL;
	used += i == used;
	return stubs + i * STUB_SIZE;
}
