/*
 * The C library's functions through which libcuda reaches the kernel. Each open and ioctl is first
 * made for real, so that a sandbox judges it. The mock steps in only where no driver answered.
 */
#undef _FORTIFY_SOURCE /* it would define some of these functions inline */
#include "tests/mock_nvidia/mock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

pthread_mutex_t mock_lock = PTHREAD_MUTEX_INITIALIZER;

static struct device_file files[4096];
static int highest_fd;

/* Takes no lock, so that calls on other descriptors stay safe in signal handlers and after fork. */
struct device_file *device_file(int fd)
{
	return (size_t)fd < LENGTH(files) && files[fd].kind != FILE_OTHER ? &files[fd] : NULL;
}

void wake_waiters(bool fault)
{
	for (int fd = 0; fd <= highest_fd; fd++)
		if (files[fd].wake >= (fault ? WAKE_ON_FAULT : WAKE_ON_PROGRESS))
			eventfd_write(fd, 1);
}

/* An eventfd stands for the device, because libcuda polls some of them to wait for the GPU. */
static int open_device(const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (fd < 0)
		return -1;
	if ((size_t)fd >= LENGTH(files))
		give_up("too many open files");
	pthread_once(&once, settings_read);
	pthread_mutex_lock(&mock_lock);
	files[fd].kind = strstr(path, "-uvm") ? FILE_UNIFIED_MEMORY : FILE_DRIVER;
	if (fd > highest_fd)
		highest_fd = fd;
	pthread_mutex_unlock(&mock_lock);
	return fd;
}

static int open_any(int directory, const char *path, int flags, va_list rest)
{
	static const char prefix[] = "/dev/nvidia";
	bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
	int fd = (int)syscall(SYS_openat, directory, path, flags,
			      creates ? va_arg(rest, mode_t) : 0);

	if (fd < 0 && errno == ENXIO && strncmp(path, prefix, strlen(prefix)) == 0)
		return open_device(path);
	return fd;
}

int openat(int directory, const char *path, int flags, ...)
{
	va_list rest;
	int fd;

	va_start(rest, flags);
	fd = open_any(directory, path, flags, rest);
	va_end(rest);
	return fd;
}

int open(const char *path, int flags, ...)
{
	va_list rest;
	int fd;

	va_start(rest, flags);
	fd = open_any(AT_FDCWD, path, flags, rest);
	va_end(rest);
	return fd;
}

int close(int fd)
{
	if (device_file(fd)) {
		pthread_mutex_lock(&mock_lock);
		files[fd] = (struct device_file){0};
		pthread_mutex_unlock(&mock_lock);
	}
	return (int)syscall(SYS_close, fd);
}

int ioctl(int fd, unsigned long request, ...)
{
	struct device_file *file = device_file(fd);
	void *argument;
	va_list rest;
	int result;

	va_start(rest, request);
	argument = va_arg(rest, void *);
	va_end(rest);
	result = (int)syscall(SYS_ioctl, fd, request, argument);
	if (!file || result >= 0 || errno != ENOTTY)
		return result;
	pthread_mutex_lock(&mock_lock);
	if (file->kind == FILE_UNIFIED_MEMORY)
		unified_memory_ioctl(request, argument);
	else
		driver_ioctl(file, _IOC_NR(request), argument, _IOC_SIZE(request));
	pthread_mutex_unlock(&mock_lock);
	return 0;
}

void *real_mmap(void *address, size_t size, int protection, int flags, int fd, int64_t offset)
{
	return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	struct device_file *file = flags & MAP_ANONYMOUS ? NULL : device_file(fd);

	if (!file)
		return real_mmap(address, size, protection, flags, fd, offset);
	if (file->kind == FILE_UNIFIED_MEMORY)
		return real_mmap(address, size, protection, flags | MAP_ANONYMOUS, -1, 0);
	if (!file->next_mapping) {
		errno = EINVAL;
		return MAP_FAILED;
	}
	return memory_show(file->next_mapping, address, size, protection, flags);
}

/* The driver reports an event once, while an eventfd stays ready until it is read. */
int poll(struct pollfd *entries, nfds_t count, int timeout)
{
	int ready = (int)syscall(SYS_poll, entries, count, timeout);
	eventfd_t ignored;

	for (nfds_t i = 0; ready > 0 && i < count; i++)
		if (entries[i].revents && device_file(entries[i].fd))
			eventfd_read(entries[i].fd, &ignored);
	return ready;
}

int open64(const char *, int, ...) __attribute__((alias("open")));
int openat64(int, const char *, int, ...) __attribute__((alias("openat")));
void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));
