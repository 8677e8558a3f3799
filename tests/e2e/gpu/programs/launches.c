/* Makes a launch for each argument, which reads KIND,TEAMS,THREADS,TRIPS,SHARED_BYTES. */
#include <stdio.h>
#include <string.h>

struct request {
	char kind[16];
	int teams, threads, shared;
	long trips;
};

static long cell[2] = {11, 12};

static void spmd(int teams, int threads, long trips, int shared)
{
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(threads) \
	ompx_dyn_cgroup_mem(shared)
	for (long i = 0; i < trips; i++)
		cell[i & 1] = i;
}

static void loop(long trips)
{
#pragma omp target teams distribute parallel for
	for (long i = 0; i < trips; i++)
		cell[i & 1] = i;
}

static void generic(int teams, int threads, long trips)
{
#pragma omp target teams distribute num_teams(teams) thread_limit(threads)
	for (long i = 0; i < trips; i++) {
		cell[0] = i;
#pragma omp parallel
		cell[1] = 1;
	}
}

static void reduction(int teams, int threads, long trips)
{
	long sum = 13;

#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(threads) \
	reduction(+ : sum)
	for (long i = 0; i < trips; i++)
		sum += i;
}

static void bounded(int teams, int threads, long trips)
{
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(threads) \
	ompx_attribute(__attribute__((launch_bounds(64))))
	for (long i = 0; i < trips; i++)
		cell[i & 1] = i;
}

static void bare(int teams, int threads)
{
#pragma omp target teams ompx_bare num_teams(teams) thread_limit(threads)
	cell[0] = 1;
}

static int launch(const struct request *request)
{
	if (strcmp(request->kind, "spmd") == 0)
		spmd(request->teams, request->threads, request->trips, request->shared);
	else if (strcmp(request->kind, "loop") == 0)
		loop(request->trips);
	else if (strcmp(request->kind, "generic") == 0)
		generic(request->teams, request->threads, request->trips);
	else if (strcmp(request->kind, "reduction") == 0)
		reduction(request->teams, request->threads, request->trips);
	else if (strcmp(request->kind, "bounded") == 0)
		bounded(request->teams, request->threads, request->trips);
	else if (strcmp(request->kind, "bare") == 0)
		bare(request->teams, request->threads);
	else
		return 0;
	return 1;
}

int main(int argc, char **argv)
{
	int status = 0;

#pragma omp target data map(cell)
	for (int i = 1; i < argc; i++) {
		struct request request = {0};

		if (sscanf(argv[i], "%15[a-z],%d,%d,%ld,%d", request.kind, &request.teams,
			   &request.threads, &request.trips, &request.shared) < 1 ||
		    !launch(&request))
			status = 2;
	}
	return status;
}
