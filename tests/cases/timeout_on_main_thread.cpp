// The main thread never offloads. It gives a job a time limit, and its clock must not wait for
// that job's kernel, which never ends.
// stdout: timed out
// flags: -pthread
// gpu: its kernel sleeps
// threaded: yes
#include <chrono>
#include <cstdio>
#include <future>
#include <unistd.h>

static void hang()
{
	int done[4] = {0};

#pragma omp target data map(tofrom : done)
#pragma omp target
	while (!static_cast<volatile int *>(done)[0])
		sleep(1);
}

int main()
{
	using namespace std::chrono;
	auto job = std::async(std::launch::async, hang);
	auto start = steady_clock::now();

	while (steady_clock::now() - start < milliseconds(1500))
		if (job.wait_for(milliseconds(100)) == std::future_status::ready)
			return 1;
	std::puts("timed out");
	std::fflush(stdout);
	_exit(0);
}
