/* Preloaded, this makes a seccomp listener unable to let a call through, as before Linux 5.5. */
#include <errno.h>
#include <linux/ioctl.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

int ioctl(int fd, unsigned long request, void *argument)
{
	if (request == SECCOMP_IOCTL_NOTIF_SEND && ((struct seccomp_notif_resp *)argument)->flags) {
		errno = EINVAL;
		return -1;
	}
	return (int)syscall(SYS_ioctl, fd, request, argument);
}
