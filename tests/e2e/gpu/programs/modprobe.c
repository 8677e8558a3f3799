/* Installed setuid as nvidia-modprobe on a mock node, this makes /dev/nvidia-uvm when asked to. */
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

int main(int argc, char **argv)
{
	umask(0);
	return argc > 1 && strcmp(argv[1], "-u") == 0 &&
	       mknod("/dev/nvidia-uvm", S_IFCHR | 0666, makedev(300, 0));
}
