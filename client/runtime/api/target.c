/* The calls that clang makes for target, target data, enter data, exit data and update. */
#include <stdlib.h>

#include "client/runtime/api/entry.h"
#include "client/runtime/debug/call_site.h"
#include "client/runtime/session/construct.h"
#include "client/runtime/session/registry.h"
#include "core/util/clang_versions.h"

/* Gives the compiler's location, or else that of the call to the entry point that uses this. */
#define LOCATE(location)                                                \
	OMR_ENTRY(omr_call_site_locate(omr_abi_location_text(location), \
				       __builtin_return_address(0)))

static bool run(struct omr_call *call, struct omr_client_device *device,
		const struct omr_abi_maps *maps, struct omr_construct_args *args)
{
	bool ok = (args->kind != OMR_CONSTRUCT_UPDATE ||
		   omr_registry_check_update(call->location, maps, &call->err)) &&
		  omr_map_args_decode(maps, args->kind, omr_registry_clangs, &args->items,
				      &call->err) &&
		  omr_construct_run(call, device, args);
	size_t result = 0;

	for (int32_t i = 0; ok && i < maps->count && result < args->results.count; i++)
		if (maps->types[i] & OMR_MAP_RETURN_PARAM)
			maps->bases[i] = (void *)args->results.at[result++];
	free(args->items.at);
	free(args->results.at);
	return ok;
}

static bool check_version(uint32_t version, struct omr_error *err)
{
	return (version >= 1 && version <= OMR_ABI_NEWEST_ARGUMENTS &&
		version != OMR_ABI_SNAPSHOT_ARGUMENTS) ||
	       omr_fail(
		       err, OMR_ERR_UNSUPPORTED,
		       "the program passes version %u of the kernel argument struct, so its compiler is %s. "
		       "Rebuild it with a release of " OMR_SUPPORTED_CLANGS ".",
		       version,
		       version > OMR_ABI_NEWEST_ARGUMENTS ? "newer than omp-remote " OMR_VERSION
							    " knows"
							  : "an unreleased clang");
}

static bool launch(struct omr_call *call, struct omr_client_device *device, int32_t teams,
		   int32_t threads, const void *key, const struct omr_abi_arguments *arguments)
{
	Omr__Launch message = OMR__LAUNCH__INIT;
	struct omr_construct_args args = {OMR_CONSTRUCT_TARGET, .key = key, .launch = &message};
	struct omr_abi_maps maps = arguments->maps;
	int32_t team_counts[3] = {teams};
	uint32_t thread_counts[3] = {threads > 0 ? (uint32_t)threads : 0};

	message.abi_version = arguments->version;
	message.trip_count = arguments->trip_count;
	message.teams = team_counts;
	message.threads = thread_counts;
	message.n_teams = message.n_threads = 1;
	if (arguments->version > 1) {
		call->nowait = arguments->flags & OMR_ABI_NOWAIT;
		message.shared_memory = arguments->shared_memory;
		for (size_t i = 1; i < 3; i++) {
			team_counts[i] = arguments->teams[i];
			thread_counts[i] = arguments->threads[i];
			if (team_counts[i] || thread_counts[i])
				message.n_teams = message.n_threads = i + 1;
		}
	}
	if (arguments->version == OMR_ABI_NEWEST_ARGUMENTS) {
		message.shared_fallback = arguments->flags >> OMR_ABI_FALLBACK_SHIFT & 3;
		maps.count -= maps.count > 0;
	}
	return run(call, device, &maps, &args);
}

static int target(const char *location, int64_t number, int32_t teams, int32_t threads,
		  const void *key, const struct omr_abi_arguments *arguments, bool nowait)
{
	struct omr_client_device *device;
	struct omr_call call;

	device = omr_call_begin_directive(&call, location, number, nowait);
	omr_call_end(&call, !device || (check_version(arguments->version, &call.err) &&
					launch(&call, device, teams, threads, key, arguments)));
	return device ? 0 : OMR_ABI_RUN_ON_HOST;
}

int omr_tgt_kernel(const struct omr_abi_location *location, int64_t device, int32_t teams,
		   int32_t threads, const void *key, const struct omr_abi_arguments *arguments)
{
	return target(LOCATE(location), device, teams, threads, key, arguments, false);
}

int omr_tgt_kernel_nowait(const struct omr_abi_location *location, int64_t device, int32_t teams,
			  int32_t threads, const void *key,
			  const struct omr_abi_arguments *arguments)
{
	return target(LOCATE(location), device, teams, threads, key, arguments, true);
}

static bool copies_from_device(const struct omr_abi_maps *maps)
{
	for (int32_t i = 0; i < maps->count; i++)
		if (maps->types[i] & OMR_MAP_FROM)
			return true;
	return false;
}

static void data(const char *location, int64_t number, const struct omr_abi_maps *maps,
		 enum omr_construct_kind kind, bool nowait)
{
	struct omr_construct_args args = {.kind = kind};
	struct omr_client_device *device;
	struct omr_call call;

	/* A signal handler has called exit() in mid-construct, and the data will go anyway. */
	if (omr_thread.in_library && kind == OMR_CONSTRUCT_EXIT && !copies_from_device(maps))
		return;
	device = omr_call_begin_directive(&call, location, number, nowait);
	omr_call_end(&call, !device || run(&call, device, maps, &args));
}

#define DATA_ENTRY(name, kind, nowait)                                                           \
	void name(const struct omr_abi_location *location, int64_t device, int32_t count,        \
		  void **bases, void *const *begins, const int64_t *sizes, const int64_t *types, \
		  const char *const *names, omr_abi_mapper *const *mappers)                      \
	{                                                                                        \
		struct omr_abi_maps maps = {count, bases, begins, sizes, types, names, mappers}; \
                                                                                                 \
		data(LOCATE(location), device, &maps, kind, nowait);                             \
	}

DATA_ENTRY(omr_tgt_data_begin, OMR_CONSTRUCT_ENTER, false)
DATA_ENTRY(omr_tgt_data_begin_nowait, OMR_CONSTRUCT_ENTER, true)
DATA_ENTRY(omr_tgt_data_end, OMR_CONSTRUCT_EXIT, false)
DATA_ENTRY(omr_tgt_data_end_nowait, OMR_CONSTRUCT_EXIT, true)
DATA_ENTRY(omr_tgt_data_update, OMR_CONSTRUCT_UPDATE, false)
DATA_ENTRY(omr_tgt_data_update_nowait, OMR_CONSTRUCT_UPDATE, true)
