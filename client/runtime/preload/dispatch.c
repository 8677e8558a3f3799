/*
 * Binds each export (trampolines.S) at its first call, as a PLT does. With
 * LIBOMPTARGET_PLUGIN=remote an export leads to this library's function. Otherwise it leads
 * straight to the original definition, which sees the call exactly as it was made.
 */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/runtime/abi/dynamic_loader.h"
#include "client/runtime/abi/map_args.h"
#include "client/runtime/api/entry.h"
#include "client/runtime/deferral/clock_lead.h"
#include "client/runtime/preload/passthrough.h"
#include "client/runtime/session/sync.h"
#include "core/config/env.h"
#include "core/os/stderr.h"
#include "core/util/array.h"
#include "core/util/text.h"

typedef void function(void);

enum owner {
	STOCK,
	STOCK_IF_ANY,
	OPENMP_RUNTIME
};

/* The definition for one range of callers, as each library may load its own libomp locally. */
struct local_definition {
	struct local_definition *next;
	struct omr_range callers;
	function *function;
};

struct omr_export {
	function *_Atomic destination; /* first, for the trampoline */
	const char *name;
	enum owner owner;
	function *ours;
	function *_Atomic original; /* set once it is known to be the same for all callers */
	struct local_definition *_Atomic locals;
};

function omr_export_unresolved;
function *omr_export_resolve(struct omr_export *export, const void *caller);
uintptr_t omr_call_with_words(function *callee, const uintptr_t *words, size_t count);

/* Ends the program as the dynamic loader would have, without the preload. */
static _Noreturn void fail_to_load(const char *message)
{
	omr_print_notice("%s", message);
	syscall(SYS_exit_group, 127);
	abort();
}

static function *remember_local(struct omr_export *export, const void *caller, function *found)
{
	struct local_definition *local = malloc(sizeof(*local));
	struct omr_loaded_object object;

	if (!local || !omr_loader_object_at(caller, &object)) {
		free(local);
		return found;
	}
	*local = (struct local_definition){export->locals, object.addresses, found};
	while (!atomic_compare_exchange_weak(&export->locals, &local->next, local))
		continue;
	return found;
}

static function *find_in_stock(const struct omr_export *export, bool *stock_is_needed)
{
	/* libomp asks for this name, which stock leaves it to find under the usual one. */
	const char *name = strcmp(export->name, "__tgt_get_num_devices") == 0
				   ? "omp_get_num_devices"
				   : export->name;
	struct omr_error err;
	void *stock, *symbol;

	if (!omr_passthrough_open(&stock, &err))
		fail_to_load(err.text);
	*stock_is_needed = stock;
	symbol = stock ? dlsym(stock, name) : NULL;
	if (stock && !symbol)
		dlerror();
	return (function *)symbol;
}

static function *find_original(struct omr_export *export, const void *caller)
{
	function *found = export->original;
	bool stock_is_needed = false;

	if (found)
		return found;
	for (struct local_definition *local = export->locals; local; local = local->next)
		if (local->callers.begin <= (uintptr_t)caller &&
		    (uintptr_t)caller < local->callers.end)
			return local->function;

	if ((export->owner != OPENMP_RUNTIME &&
	     (found = find_in_stock(export, &stock_is_needed))) ||
	    (found = (function *)omr_loader_find_global(export->name)))
		return export->original = found;
	if (export->owner == STOCK_IF_ANY)
		return stock_is_needed ? export->original = (function *)omr_api_no_op
				       : (function *)omr_api_no_op;
	if ((found = (function *)omr_loader_find_local(export->name, caller)))
		return remember_local(export, caller, found);
	fail_to_load(omr_text_format(
			     "the program calls %s, but has loaded no OpenMP runtime that has it",
			     export->name)
			     .text);
}

/* Reads the variable anew for each export, since Python may set it before it loads a library. */
static bool is_remote(void)
{
	const char *plugin = omr_env_get("LIBOMPTARGET_PLUGIN");

	return plugin && omr_env_equals(plugin, "remote");
}

function *omr_export_resolve(struct omr_export *export, const void *caller)
{
	/* The library that got the images must get all later calls, whatever is set later. */
	static _Atomic enum {
		UNDECIDED,
		REMOTE,
		PASS_THROUGH
	} choice;
	bool remote = choice == UNDECIDED ? !export->locals && is_remote() : choice == REMOTE;
	function *original;

	if (export->owner == STOCK)
		choice = remote ? REMOTE : PASS_THROUGH;
	if (remote)
		return export->destination = export->ours;
	original = find_original(export, caller);
	if (export->original)
		export->destination = original;
	return original;
}

static uintptr_t join(struct omr_export *export, const void *caller, const uintptr_t *words,
		      size_t count)
{
	uintptr_t result;

	omr_sync_before_join();
	result = omr_call_with_words(find_original(export, caller), words, count);
	omr_sync_after_join();
	return result;
}

static double read_clock(struct omr_export *export, const void *caller)
{
	double now;

	omr_sync_for_clock(NULL);
	now = ((double (*)(void))find_original(export, caller))();
	if (!omr_clock_lead_applies_to(caller))
		return now;
	return (double)omr_clock_lead_add(OMR_CLOCK_OF_WTIME, (uint64_t)(now * 1e9)) / 1e9;
}

static void omr_fork_call(uintptr_t location, int32_t count, uintptr_t region, ...);

#define EXPORT(symbol, owned_by, our_function)                                             \
	struct omr_export omr_export_##symbol = {omr_export_unresolved, #symbol, owned_by, \
						 .ours = (function *)(our_function)};
#define OFFLOAD(symbol, ours) EXPORT(symbol, STOCK, ours)
#define PROBED(symbol, ours) EXPORT(symbol, STOCK_IF_ANY, ours)
#define LIBOMP(symbol, ours) EXPORT(symbol, OPENMP_RUNTIME, ours)

/* The longest JOIN function takes seven words. Passing on more than were given does no harm. */
#define JOIN(symbol)                                                                          \
	extern struct omr_export omr_export_##symbol;                                         \
	__attribute__((no_sanitize("address"))) static uintptr_t watch_##symbol(              \
		uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, \
		uintptr_t g)                                                                  \
	{                                                                                     \
		return join(&omr_export_##symbol, __builtin_return_address(0),                \
			    (uintptr_t[]){a, b, c, d, e, f, g}, 7);                           \
	}                                                                                     \
	LIBOMP(symbol, watch_##symbol)

#define CLOCK(symbol)                                                                 \
	extern struct omr_export omr_export_##symbol;                                 \
	static double watch_##symbol(void)                                            \
	{                                                                             \
		return read_clock(&omr_export_##symbol, __builtin_return_address(0)); \
	}                                                                             \
	LIBOMP(symbol, watch_##symbol)

#include "client/runtime/preload/exports.def"

/* Runs a parallel region as a join, since it ends with a barrier that no other call shows. */
static void omr_fork_call(uintptr_t location, int32_t count, uintptr_t region, ...)
{
	enum {
		FIXED = 3,
		REGISTERS = 6
	};
	size_t total = omr_max(FIXED + (size_t)count, REGISTERS);
	uintptr_t words[total];
	va_list shared;

	words[0] = location;
	words[1] = (uintptr_t)count;
	words[2] = region;
	va_start(shared, region);
	for (size_t i = FIXED; i < total; i++)
		words[i] = va_arg(shared, uintptr_t);
	va_end(shared);
	join(&omr_export___kmpc_fork_call, __builtin_return_address(0), words, total);
}
