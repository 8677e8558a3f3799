/* What the real drivers ask of Linux, in their order, so that a sandbox that refuses it shows. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/fake_drivers/fake_driver.h"

static void *name_thread(void *named)
{
	char path[64];
	int file;

	snprintf(path, sizeof(path), "/proc/self/task/%d/comm", gettid());
	file = open(path, O_WRONLY | O_CLOEXEC);
	*(bool *)named = file >= 0 && write(file, "driver", 6) == 6;
	close(file);
	return NULL;
}

static bool run_thread(const pthread_attr_t *attributes, void *(*job)(void *), void *context)
{
	pthread_t thread;

	return pthread_create(&thread, attributes, job, context) == 0 &&
	       pthread_join(thread, NULL) == 0;
}

/* Returns a socket that has that abstract name, or -1. */
static int bind_name(const char *name)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "%s", name);
	if (fd >= 0 && unlink(address.sun_path) && errno == ENOENT &&
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0)
		return fd;
	close(fd);
	return -1;
}

/* libcuda tries to reach MPS, to link /dev/char and to run nvidia-modprobe. These name nothing. */
static void try_optional_calls(void)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	pid_t child;

	if (fd < 0)
		return;
	(void)!connect(fd, &(struct sockaddr){AF_UNIX, ""}, 0);
	close(fd);
	(void)!symlink("", "");
	posix_spawn(&child, "", NULL, NULL, (char *[]){"", NULL}, environ);
}

bool start_as_libcuda(void)
{
	bool named = false, listening;
	char name[64];
	int fd;

	if (!run_thread(NULL, name_thread, &named) || !named)
		return false;
	try_optional_calls();
	snprintf(name, sizeof(name), "fake-uvmfd-%d", getpid());
	fd = bind_name(name);
	listening = fd >= 0 && listen(fd, 128) == 0;
	close(fd);
	return listening;
}

static void *do_nothing(void *nothing)
{
	return nothing;
}

bool start_as_rocr(void)
{
	pthread_attr_t attributes;
	cpu_set_t cores;
	bool started;

	/* It writes there to learn whether an address is valid. */
	close(open("/dev/random", O_WRONLY | O_CLOEXEC));
	/* glibc applies the affinity by the new thread's number, and fails if it cannot. */
	sched_getaffinity(0, sizeof(cores), &cores);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(cores), &cores);
	started = run_thread(&attributes, do_nothing, NULL);
	pthread_attr_destroy(&attributes);
	return started;
}

int lock_gpu(unsigned number)
{
	char name[64];

	snprintf(name, sizeof(name), "fake-%s-%u", text_setting("FAKE_EXCLUSIVE", ""), number);
	return bind_name(name);
}
