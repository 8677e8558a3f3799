#include "plugins/host/teams.h"

#include <sched.h>
#include <stdarg.h>

#include "core/util/array.h"

enum {
	/* A small machine still runs this many threads at once, for code that was written for GPUs.
	 */
	THREADS_GRANTED_ANYWHERE = 32,
	HIDDEN_LEVELS = 2, /* the region that takes the teams, and a serial one for each team */
};

/* The worker's thread sets this while no team runs, so a kernel's threads need no lock. */
static struct {
	const struct omr_launch *launch;
	const struct omr_task_variables *initial;
	struct omr_league league;
	int hidden_levels, hidden_active_levels;
	void (*function)(void *context);
	void *context;
} current = {.league = {1, 1, 1, INT32_MAX}};

static uint32_t team_on_thread[CPU_SETSIZE];

/* The functions that replace libomp's. The compiler calls those that begin with __kmpc. */
OMR_OVERRIDE void __kmpc_push_num_teams(void *location, int32_t thread, int32_t teams,
					int32_t threads);
OMR_OVERRIDE void __kmpc_push_num_teams_51(void *location, int32_t thread, int32_t least,
					   int32_t most, int32_t threads);
OMR_OVERRIDE void __kmpc_fork_teams(void *location, int32_t count, void (*task)(void), ...);
OMR_OVERRIDE void __kmpc_push_num_threads(void *location, int32_t thread, int32_t threads);
OMR_OVERRIDE void omp_set_num_threads(int threads);
OMR_OVERRIDE int omp_get_thread_limit(void);
OMR_OVERRIDE int omp_get_level(void);
OMR_OVERRIDE int omp_get_active_level(void);
OMR_OVERRIDE int omp_in_parallel(void);
OMR_OVERRIDE int omp_get_ancestor_thread_num(int level);
OMR_OVERRIDE int omp_get_team_size(int level);
OMR_OVERRIDE int omp_get_max_active_levels(void);
OMR_OVERRIDE void omp_set_max_active_levels(int levels);

/* Returns the lower of two limits, of which 0 is none. */
static uint32_t lower_limit(uint32_t a, uint32_t b)
{
	return a && b ? (uint32_t)omr_min(a, b) : a + b;
}

/* A kernel with a parallel region fills the cores with one team, and any other with one on each. */
static uint32_t default_teams(uint32_t cores)
{
	uint32_t by_variable = (uint32_t)omr_libomp.get_max_teams();
	uint64_t trips = current.launch->trip_count;

	if (by_variable)
		return by_variable;
	return omr_host_kernel_of(current.launch)->forks
		       ? 1
		       : (uint32_t)omr_min(cores, trips ? trips : cores);
}

/* Sets the league for a teams construct. A clause that it lacks is given as 0. */
static void choose_teams(uint32_t teams, uint32_t clause_limit)
{
	uint32_t most = (uint32_t)omr_libomp.get_thread_limit();
	uint32_t cores =
		(uint32_t)omr_min(omr_min((uint32_t)current.initial->threads, most), CPU_SETSIZE);
	uint32_t granted = (uint32_t)omr_min(omr_max(cores, THREADS_GRANTED_ANYWHERE), most);
	uint32_t asked = clause_limit ? clause_limit
				      : lower_limit(current.launch->threads[0],
						    (uint32_t)omr_libomp.get_teams_thread_limit());
	struct omr_league *league = &current.league;

	league->teams = teams ? teams : default_teams(cores);
	league->at_once = (uint32_t)omr_max(league->teams <= granted ? league->teams : cores, 1);
	league->thread_limit = lower_limit(asked, granted / league->at_once);
	/* More threads than cores cost many times the work, so only num_threads asks for those. */
	league->threads =
		lower_limit(league->thread_limit, (uint32_t)omr_max(cores / league->at_once, 1));
}

/* Sets the league for a launch of one team, which need not have a teams construct. */
static void choose_one_team(void)
{
	uint32_t limit =
		lower_limit(current.launch->threads[0], (uint32_t)omr_libomp.get_thread_limit());

	current.league = (struct omr_league){
		1, 1, lower_limit((uint32_t)current.initial->threads, limit), limit};
}

static void use_league_threads(void)
{
	if ((uint32_t)omr_libomp.get_max_threads() != current.league.threads)
		omr_libomp.set_num_threads((int)current.league.threads);
}

struct omr_league omr_teams_begin(const struct omr_launch *launch)
{
	int32_t teams = launch->teams[0];

	current.launch = launch;
	current.initial = omr_openmp_begin_region();
	/* Only the kernel knows whether one team is a teams construct, which the variable limits.
	 */
	if (teams < 0 || (teams == 1 && !omr_host_kernel_of(launch)->has_teams))
		choose_one_team();
	else
		choose_teams((uint32_t)teams, 0);
	use_league_threads();
	return current.league;
}

static void take_teams(int32_t *thread, int32_t *number, void *location)
{
	uint32_t step = (uint32_t)omr_libomp.get_team_size(1);

	omr_openmp_prepare_thread();
	for (uint64_t team = (uint32_t)*number; team < current.league.teams; team += step) {
		team_on_thread[*number] = (uint32_t)team;
		omr_libomp.serialized_parallel(location, *thread);
		use_league_threads();
		omp_set_max_active_levels(current.initial->active_levels);
		current.function(current.context);
		omr_libomp.end_serialized_parallel(location, *thread);
	}
}

void omr_teams_run(void (*function)(void *context), void *context)
{
	static struct {
		int32_t flags[4];
		const char *text;
	} location = {{0, 2}, ";unknown;unknown;0;0;;"};

	if (current.league.teams == 1) {
		use_league_threads();
		function(context);
		return;
	}
	current.function = function;
	current.context = context;
	current.hidden_levels = HIDDEN_LEVELS;
	current.hidden_active_levels = current.league.at_once > 1;
	/* The hidden region must get all its threads. The next launch restores both variables. */
	omr_libomp.set_dynamic(false);
	omr_libomp.set_max_active_levels(1);
	omr_libomp.push_num_threads(&location, omr_libomp.global_thread_num(&location),
				    (int32_t)current.league.at_once);
	omr_libomp.fork_call(&location, 1, take_teams, &location);
	current.hidden_levels = current.hidden_active_levels = 0;
}

bool omr_teams_share_reduction(void)
{
	/* flang combines each thread's part straight into the variable that all teams share. */
	return current.hidden_levels &&
	       (omr_host_kernel_of(current.launch)->is_one_team || omp_get_level() == 0);
}

void __kmpc_push_num_teams(void *location, int32_t thread, int32_t teams, int32_t threads)
{
	(void)location, (void)thread;
	choose_teams(teams > 0 ? (uint32_t)teams : 0, threads > 0 ? (uint32_t)threads : 0);
}

void __kmpc_push_num_teams_51(void *location, int32_t thread, int32_t least, int32_t most,
			      int32_t threads)
{
	__kmpc_push_num_teams(location, thread, most ? most : least, threads);
}

/* A teams construct's body, which takes two thread numbers and then the shared variables. */
struct teams_body {
	void (*task)(void);
	const uint64_t *shared;
	size_t count;
};

static void call_body(void *context)
{
	const struct teams_body *body = context;
	int32_t thread = omr_libomp.global_thread_num(NULL), number = 0;

	omr_host_call(body->task, (uint64_t[]){(uintptr_t)&thread, (uintptr_t)&number}, 2,
		      body->shared, body->count);
}

void __kmpc_fork_teams(void *location, int32_t count, void (*task)(void), ...)
{
	uint64_t shared[count + 1];
	va_list arguments;

	(void)location;
	va_start(arguments, task);
	for (int32_t i = 0; i < count; i++)
		shared[i] = va_arg(arguments, uint64_t);
	va_end(arguments);
	omr_teams_run(call_body, &(struct teams_body){task, shared, (size_t)count});
}

int omp_get_num_teams(void)
{
	return current.hidden_levels ? (int)current.league.teams : 1;
}

int omp_get_team_num(void)
{
	return current.hidden_levels ? (int)team_on_thread[omr_libomp.get_ancestor_thread_num(1)]
				     : 0;
}

int omp_get_thread_limit(void)
{
	return (int)current.league.thread_limit;
}

static int within_limit(int threads)
{
	return threads > omp_get_thread_limit() ? omp_get_thread_limit() : threads;
}

void __kmpc_push_num_threads(void *location, int32_t thread, int32_t threads)
{
	omr_libomp.push_num_threads(location, thread, within_limit(threads));
}

void omp_set_num_threads(int threads)
{
	omr_libomp.set_num_threads(within_limit(threads));
}

int omp_get_level(void)
{
	return omr_libomp.get_level() - current.hidden_levels;
}

int omp_get_active_level(void)
{
	return omr_libomp.get_active_level() - current.hidden_active_levels;
}

int omp_in_parallel(void)
{
	return omp_get_active_level() > 0;
}

/* Returns libomp's number for a level, or -1 for one that does not exist. */
static int real_level(int level)
{
	return level < 0 || level > omp_get_level() ? -1 : level + current.hidden_levels;
}

int omp_get_ancestor_thread_num(int level)
{
	return omr_libomp.get_ancestor_thread_num(real_level(level));
}

int omp_get_team_size(int level)
{
	return omr_libomp.get_team_size(real_level(level));
}

int omp_get_max_active_levels(void)
{
	return omr_libomp.get_max_active_levels() - current.hidden_active_levels;
}

void omp_set_max_active_levels(int levels)
{
	omr_libomp.set_max_active_levels(
		levels < 0 || levels == INT32_MAX ? levels : levels + current.hidden_active_levels);
}
