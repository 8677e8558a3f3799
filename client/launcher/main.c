/*
 * The launcher: starts one program of a bundle (see bundle.sh). A copy of it stands in the place of
 * each program NAME, which lies beside it as .NAME.
 *
 * The C and the C++ library each come from the bundle or from the machine, whichever has the newer.
 * The bundle's programs may need the one, and the machine's GPU driver may need the other. The
 * choice reaches the loader on its command line, so that no other program inherits it.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <err.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOADER "ld-linux-x86-64.so.2"
#define CXX_LIBRARY "libstdc++.so.6"

enum {
	CANNOT_RUN = 126
};

/* The start-up code calls this for __libc_start_main(), whose default version is that of 2.34. */
__asm__(".symver old_start_main, __libc_start_main@GLIBC_2.2.5\n"
	".globl __wrap___libc_start_main\n"
	"__wrap___libc_start_main: jmp old_start_main@PLT");

static __attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, pattern);
	if (vasprintf(&text, pattern, arguments) < 0)
		errx(CANNOT_RUN, "out of memory");
	va_end(arguments);
	return text;
}

/* Returns the directory of bundled libraries, which is under one of the launcher's parents. */
static char *find_bundled(char *path)
{
	for (char *slash; (slash = strrchr(path, '/'));) {
		char *bundled;

		*slash = '\0';
		bundled = format("%s/" OMR_BUNDLED_DIR, path);
		if (access(bundled, F_OK) == 0)
			return bundled;
		free(bundled);
	}
	errx(CANNOT_RUN, "the installation is incomplete; reinstall it: " OMR_BUNDLED_DIR);
}

/* Returns the subdirectory NAME-VERSION of `bundled`, if VERSION is later than `installed`. */
static char *find_newer(const char *bundled, const char *name, const char *installed)
{
	DIR *listing = opendir(bundled);
	size_t length = strlen(name);
	char *newer = NULL;

	if (!listing)
		err(CANNOT_RUN, "cannot read %s", bundled);
	for (struct dirent *entry; !newer && (entry = readdir(listing));)
		if (strncmp(entry->d_name, name, length) == 0 && entry->d_name[length] == '-' &&
		    strverscmp(entry->d_name + length + 1, installed) > 0)
			newer = format("%s/%s", bundled, entry->d_name);
	closedir(listing);
	return newer;
}

/* Returns the version in the file name of the machine's C++ library, such as "6.0.30", or "". */
static const char *installed_cxx_version(void)
{
	static char path[PATH_MAX];
	void *library = dlopen(CXX_LIBRARY, RTLD_LAZY);
	struct link_map *object;
	const char *suffix;

	if (!library || dlinfo(library, RTLD_DI_LINKMAP, &object) ||
	    !realpath(object->l_name, path))
		return "";
	suffix = strstr(basename(path), ".so.");
	return suffix ? suffix + strlen(".so.") : "";
}

static void append_directory(char **list, const char *directories)
{
	char *old = *list;

	if (!directories || !*directories)
		return;
	*list = format("%s%s%s", old ? old : "", old ? ":" : "", directories);
	free(old);
}

/* Runs the program through a loader, with the bundle's `c` and `cxx` libraries unless NULL. */
static void run_through_loader(const char *c, const char *cxx, char *program, int argc, char **argv)
{
	char *loader = format("%s/" LOADER, c ? c : "/lib64"), *path = NULL;
	char *words[argc + 4];

	if (strpbrk(c ? c : cxx, ":;"))
		errx(CANNOT_RUN,
		     "libraries cannot be loaded from %s; move omp-remote to a path "
		     "without a colon or a semicolon",
		     c ? c : cxx);
	append_directory(&path, c);
	append_directory(&path, cxx);
	append_directory(&path, getenv("LD_LIBRARY_PATH"));
	/* The bundle's loader knows another system's directories, and this one's only by its cache.
	 */
	if (c && access("/etc/ld.so.cache", R_OK))
		append_directory(&path, "/lib64:/usr/lib64");

	words[0] = argv[0];
	words[1] = "--library-path";
	words[2] = path;
	words[3] = program;
	memcpy(words + 4, argv + 1, (size_t)argc * sizeof(*argv));
	execv(loader, words);
	err(CANNOT_RUN, "cannot run %s", loader);
}

int main(int argc, char **argv)
{
	char self[PATH_MAX] = "", *name, *program, *bundled, *c, *cxx;

	if (argc < 1 || readlink("/proc/self/exe", self, sizeof(self) - 1) <= 0)
		err(CANNOT_RUN, "cannot find this program through /proc/self/exe");
	name = basename(self);
	program = format("%.*s.%s", (int)(name - self), self, name);
	bundled = find_bundled(self);
	c = find_newer(bundled, "glibc", gnu_get_libc_version());
	cxx = find_newer(bundled, "libstdc++", installed_cxx_version());
	if (c || cxx)
		run_through_loader(c, cxx, program, argc, argv);
	execv(program, argv);
	err(CANNOT_RUN, "cannot run %s", program);
}
