// A halo column whose place is a variable, which clang passes on as whole rows. The update moves
// the right elements, or is refused; it never moves others.
// gpu: it needs its source file, on the machine that runs it
// stock: fails
#include <assert.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int m[8][8];

static void fill(int value)
{
	for (int i = 0; i < 64; i++)
		m[i / 8][i % 8] = value;
}

static int count_wrong_elements(int k)
{
	int wrong = 0;

	fill(1);
#pragma omp target enter data map(to : m)
	fill(0);
#pragma omp target update from(m[0 : 8][k : 1])
	for (int i = 0; i < 64; i++)
		wrong += m[i / 8][i % 8] != (i % 8 == k);
	return wrong;
}

int main(int argc, char **argv)
{
	int status;

	(void)argv;
	if (fork() == 0)
		return count_wrong_elements(argc + 1);
	wait(&status);
	assert(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT));
	return 0;
}
