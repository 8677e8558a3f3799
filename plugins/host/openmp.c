#include "plugins/host/openmp.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/util/array.h"
#include "core/util/text.h"

enum {
	/* libomp would cut a request to the number of cores, where a GPU grants it. */
	TEAMS_GRANTED_ANYWHERE = 32
};

static const struct omr_settings *device;
static int32_t default_teams; /* for the kernel that is running; 0 is libomp's own */
static int32_t (*thread_number)(void *location);
static void (*push_num_teams)(void *location, int32_t thread, int32_t teams, int32_t threads);

/* Images find these before libomp's own, which act for the host. */
#pragma GCC visibility push(default)
int omp_is_initial_device(void);
int omp_get_device_num(void);
int omp_get_num_devices(void);
int omp_get_initial_device(void);
void __kmpc_push_num_teams(void *location, int32_t thread, int32_t teams, int32_t threads);
#pragma GCC visibility pop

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
	if (library) {
		*(void **)&thread_number = dlsym(library, "__kmpc_global_thread_num");
		*(void **)&push_num_teams = dlsym(library, "__kmpc_push_num_teams");
	}
	return (thread_number && push_num_teams) ||
	       omr_fail(
		       err, OMR_ERR_UNSUPPORTED,
		       "LLVM's libomp is not among the libraries that a worker may read; install it "
		       "(on Debian, libomp5-19), or put its directory and those of the libraries that "
		       "it needs on LD_LIBRARY_PATH");
}

static void set(const char *variable, uint64_t value, const char *unit, bool overwrite)
{
	if (value)
		setenv(variable, omr_text_format("%" PRIu64 "%s", value, unit).text, overwrite);
}

bool omr_openmp_start(const struct omr_settings *settings, uint64_t stack_size,
		      struct omr_error *err)
{
	device = settings;
	/* KMP_STACKSIZE would win over OMP_STACKSIZE, and libomp warns if both are set. */
	unsetenv("OMP_STACKSIZE");
	unsetenv("GOMP_STACKSIZE");
	set("KMP_STACKSIZE", stack_size, "B", true);
	set("OMP_NUM_TEAMS", settings->num_teams, "", true);
	set("OMP_TEAMS_THREAD_LIMIT", settings->teams_thread_limit, "", true);
	set("KMP_TEAMS_THREAD_LIMIT", omr_max(omr_openmp_cores(), TEAMS_GRANTED_ANYWHERE), "",
	    false);
	/* By default idle threads spin for 200 ms, on the cores that the network needs next. */
	set("KMP_BLOCKTIME", 1, "", false);
	return omr_openmp_find(err);
}

/* Gives the default to a kernel that asks for 0 teams, as one with only a thread_limit does. */
void __kmpc_push_num_teams(void *location, int32_t thread, int32_t teams, int32_t threads)
{
	push_num_teams(location, thread, teams ? teams : default_teams, threads);
}

void omr_openmp_default_teams(uint32_t teams)
{
	default_teams = (int32_t)teams;
	if (teams)
		push_num_teams(NULL, thread_number(NULL), default_teams, 0);
}
