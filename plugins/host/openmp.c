#include "plugins/host/openmp.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/util/array.h"
#include "core/util/text.h"
#include "core/util/units.h"

enum {
	THREAD_LIMIT = 1024, /* a GPU's, and well below the number at which a worker is killed */
	SIGNAL_STACK = 256 << 10,
};

#define INTERNAL(field) {"__kmpc_" #field, &omr_libomp.field}
#define ROUTINE(field) {"omp_" #field, &omr_libomp.field}

struct omr_libomp_api omr_libomp;

/* clang-format off */
static const struct {
	const char *name;
	void *field;
} imports[] = {
	INTERNAL(global_thread_num), INTERNAL(fork_call), INTERNAL(push_num_threads),
	INTERNAL(serialized_parallel), INTERNAL(end_serialized_parallel),
	INTERNAL(for_static_init_4), INTERNAL(for_static_init_4u),
	INTERNAL(for_static_init_8), INTERNAL(for_static_init_8u),
	INTERNAL(reduce), INTERNAL(reduce_nowait), INTERNAL(end_reduce), INTERNAL(end_reduce_nowait),
	ROUTINE(get_level), ROUTINE(get_active_level), ROUTINE(get_ancestor_thread_num),
	ROUTINE(get_team_size), ROUTINE(get_max_teams), ROUTINE(get_teams_thread_limit),
	ROUTINE(get_thread_limit), ROUTINE(get_max_threads), ROUTINE(set_num_threads),
	ROUTINE(get_dynamic), ROUTINE(set_dynamic), ROUTINE(get_schedule), ROUTINE(set_schedule),
	ROUTINE(get_max_active_levels), ROUTINE(set_max_active_levels),
	ROUTINE(get_default_device), ROUTINE(set_default_device),
	ROUTINE(get_default_allocator), ROUTINE(set_default_allocator),
};
/* clang-format on */

static const struct omr_settings *device;

OMR_OVERRIDE int omp_is_initial_device(void);
OMR_OVERRIDE int omp_get_device_num(void);
OMR_OVERRIDE int omp_get_num_devices(void);
OMR_OVERRIDE int omp_get_initial_device(void);

int omp_is_initial_device(void)
{
	return 0;
}

int omp_get_device_num(void)
{
	return (int)device->device_number;
}

int omp_get_num_devices(void)
{
	return (int)device->device_count;
}

int omp_get_initial_device(void)
{
	return (int)device->device_count;
}

uint32_t omr_openmp_cores(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
	return (uint32_t)CPU_COUNT(&allowed);
}

bool omr_openmp_find(struct omr_error *err)
{
	void *library = dlopen("libomp.so.5", RTLD_LAZY | RTLD_GLOBAL);

	if (!library)
		library = dlopen("libomp.so", RTLD_LAZY | RTLD_GLOBAL);
	if (!library)
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"LLVM's libomp is not among the libraries that a worker may read; install it "
			"(on Debian, libomp5-19), or put its directory and those of the libraries that "
			"it needs on LD_LIBRARY_PATH");
	for (size_t i = 0; i < OMR_LENGTH(imports); i++) {
		void *function = dlsym(library, imports[i].name);

		if (!function)
			return omr_fail(
				err, OMR_ERR_UNSUPPORTED,
				"the node's libomp lacks %s; install that of LLVM 13 or later",
				imports[i].name);
		memcpy(imports[i].field, &function, sizeof(function));
	}
	return true;
}

static void set(const char *variable, uint64_t value, const char *unit, bool overwrite)
{
	if (value)
		setenv(variable, omr_text_format("%" PRIu64 "%s", value, unit).text, overwrite);
}

/* Returns the lowest of our limit, the admin's and the program's. */
static uint64_t thread_limit(const struct omr_settings *settings)
{
	uint64_t limit = omr_max(omr_openmp_cores(), THREAD_LIMIT), admins;
	const char *text = getenv("OMP_THREAD_LIMIT");

	if (text && omr_parse_number(text, limit, &admins) && admins)
		limit = admins;
	return settings->thread_limit ? omr_min(limit, settings->thread_limit) : limit;
}

bool omr_openmp_start(const struct omr_settings *settings, uint64_t stack_size,
		      struct omr_error *err)
{
	device = settings;
	for (size_t i = 0; i < settings->variable_count; i++) {
		const char *setting = settings->variables[i], *equals = strchrnul(setting, '=');

		if (*equals &&
		    setenv(omr_text_format("%.*s", (int)(equals - setting), setting).text,
			   equals + 1, 1))
			return omr_fail_memory(err);
	}
	/* KMP_STACKSIZE would win over OMP_STACKSIZE, and libomp warns if both are set. */
	unsetenv("OMP_STACKSIZE");
	unsetenv("GOMP_STACKSIZE");
	set("KMP_STACKSIZE", stack_size, "B", true);
	set("OMP_NUM_TEAMS", settings->num_teams, "", true);
	set("OMP_TEAMS_THREAD_LIMIT", settings->teams_thread_limit, "", true);
	set("OMP_NUM_THREADS", settings->num_threads, "", true);
	set("OMP_THREAD_LIMIT", thread_limit(settings), "", true);
	/* By default idle threads spin for 200 ms, on the cores that the network needs next. */
	set("KMP_BLOCKTIME", 1, "", false);
	return omr_openmp_find(err);
}

void omr_openmp_prepare_thread(void)
{
	static _Thread_local bool is_prepared;
	stack_t stack;

	if (is_prepared)
		return;
	is_prepared = true;
	if (sigaltstack(NULL, &stack) || !(stack.ss_flags & SS_DISABLE))
		return;
	/* libomp keeps its threads for as long as the process, so this is never unmapped. */
	stack = (stack_t){mmap(NULL, SIGNAL_STACK, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
			  .ss_size = SIGNAL_STACK};
	if (stack.ss_sp != MAP_FAILED)
		sigaltstack(&stack, NULL);
}

static struct omr_task_variables read_task_variables(void)
{
	struct omr_task_variables now = {
		.threads = omr_libomp.get_max_threads(),
		.dynamic = omr_libomp.get_dynamic(),
		.active_levels = omr_libomp.get_max_active_levels(),
		.device = omr_libomp.get_default_device(),
		.allocator = omr_libomp.get_default_allocator(),
	};

	omr_libomp.get_schedule(&now.schedule, &now.chunk);
	return now;
}

const struct omr_task_variables *omr_openmp_begin_region(void)
{
	static struct omr_task_variables initial;
	struct omr_task_variables now = read_task_variables();

	omr_openmp_prepare_thread();
	if (!initial.threads)
		initial = now;
	if (now.dynamic != initial.dynamic)
		omr_libomp.set_dynamic(initial.dynamic);
	if (now.active_levels != initial.active_levels)
		omr_libomp.set_max_active_levels(initial.active_levels);
	if (now.device != initial.device)
		omr_libomp.set_default_device(initial.device);
	if (now.allocator != initial.allocator)
		omr_libomp.set_default_allocator(initial.allocator);
	if (now.schedule != initial.schedule || now.chunk != initial.chunk)
		omr_libomp.set_schedule(initial.schedule, initial.chunk);
	return &initial;
}
