// libraries LIBRARY COPIES: opens that many copies of a library, runs each, and closes them all.
// It then stays until standard input ends.
#include "bench.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

// The loader opens a file only once, so each copy has its own.
static void *open_copy(const char *library, size_t number)
{
	char path[4096];
	int from = open(library, O_RDONLY), to;
	void *handle;

	snprintf(path, sizeof(path), "%s/copy-%zu.so", getenv("HOME"), number);
	to = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0700);
	assert(from >= 0 && to >= 0);
	while (sendfile(to, from, NULL, INT32_MAX) > 0)
		;
	close(from);
	close(to);
	handle = dlopen(path, RTLD_NOW);
	assert(handle);
	unlink(path);
	return handle;
}

int main(int argc, char **argv)
{
	size_t copies = argument(argc, argv, 2);
	void **handles = calloc(copies, sizeof(*handles));

	assert(handles);
	// This program's own kernel keeps the OpenMP runtime loaded.
	start_clock();
	for (size_t i = 0; i < copies; i++) {
		handles[i] = open_copy(argv[1], i);
		((void (*)(void))dlsym(handles[i], "run"))();
	}
	for (size_t i = copies; i-- > 0;)
		dlclose(handles[i]);
	free(handles);
	start_clock();
	stay();
	return 0;
}
