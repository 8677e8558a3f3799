// Opens the library argv[1] again and again. The same addresses return, with fresh globals.
#include <assert.h>
#include <dlfcn.h>
#include <omp.h>

int main(int argc, char **argv)
{
	// Keeps libomp, which cannot be unloaded and loaded again, in the program.
	assert(argc == 2 && omp_get_max_threads() > 0);
	for (int round = 1; round <= 3; round++) {
		void *library = dlopen(argv[1], RTLD_NOW);

		assert(library);
		void (*deposit)(int) = dlsym(library, "deposit");
		int (*statement)(void) = dlsym(library, "statement");
		void *balance = dlsym(library, "balance");

		deposit(round);
		assert(statement() == 100 + round);
		assert(omp_target_is_present(balance, 0));
		deposit(1000); // Unfinished when the library goes.
		dlclose(library);
		assert(!omp_target_is_present(balance, 0));
	}
	return 0;
}
