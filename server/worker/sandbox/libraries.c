#include "server/worker/sandbox/libraries.h"

#include <dirent.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/os/file.h"
#include "core/util/array.h"
#include "server/worker/sandbox/landlock.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"

enum {
	LARGEST_LOADER_FILE = 16 << 20
};

/* The layout of /etc/ld.so.cache. */
struct cache_header {
	char magic[sizeof(CACHE_MAGIC) - 1];
	uint32_t count, unused[6];
};

struct cache_entry {
	uint32_t flags, soname, path; /* the strings are offsets from the header */
	uint32_t unused[3];
};

static const char *const system_libraries[] = {
	"/lib",	      "/lib32",	    "/lib64",	      "/usr/lib",
	"/usr/lib32", "/usr/lib64", "/usr/local/lib", "/usr/local/lib64",
};

static bool is_system_path(const char *path)
{
	for (size_t i = 0; i < OMR_LENGTH(system_libraries); i++) {
		size_t length = strlen(system_libraries[i]);

		if (strncmp(path, system_libraries[i], length) == 0 &&
		    (path[length] == '/' || !path[length]))
			return true;
	}
	return false;
}

/* Other files stay denied, as the directory could even be a home that holds the server's key. */
void omr_libraries_allow_in(const char *directory)
{
	DIR *listing =
		directory[0] == '/' && !is_system_path(directory) ? opendir(directory) : NULL;
	struct omr_path path;
	struct stat status;

	if (!listing)
		return;
	for (struct dirent *entry; (entry = readdir(listing));)
		if (fnmatch("*.so?(.[0-9]*)", entry->d_name, FNM_EXTMATCH) == 0 &&
		    omr_path_format(&path, NULL, "%s/%s", directory, entry->d_name) &&
		    (entry->d_type == DT_REG ||
		     (stat(path.text, &status) == 0 && S_ISREG(status.st_mode))))
			omr_landlock_allow_exactly(path.text, OMR_ACCESS_READ);
	closedir(listing);
}

/* Allows the libraries in each directory of the list, then frees the list. */
static void allow_libraries_on(char *list, const char *separators)
{
	for (char *rest = list; rest;)
		omr_libraries_allow_in(strsep(&rest, separators));
	free(list);
}

/* Allows the libraries in the loader's cache, where `ldconfig DIR` adds some that no file lists. */
static void allow_cached_libraries(void)
{
	struct cache_header header;
	struct cache_entry entry;
	char *bytes, *start;
	size_t size;

	if (!omr_file_read("/etc/ld.so.cache", LARGEST_LOADER_FILE, &bytes, &size, NULL) || !bytes)
		return;
	/* Before glibc 2.32, a table in an older format comes first. */
	start = memmem(bytes, size, CACHE_MAGIC, strlen(CACHE_MAGIC));
	size = start ? size - (size_t)(start - bytes) : 0;
	header.count = 0;
	if (size >= sizeof(header))
		memcpy(&header, start, sizeof(header));
	for (size_t i = 0; i < header.count && sizeof(header) + (i + 1) * sizeof(entry) <= size;
	     i++) {
		memcpy(&entry, start + sizeof(header) + i * sizeof(entry), sizeof(entry));
		if (entry.path < size && !is_system_path(start + entry.path))
			omr_landlock_allow_exactly(start + entry.path, OMR_ACCESS_READ);
	}
	free(bytes);
}

void omr_libraries_allow_all(void)
{
	const char *search_path = getenv("LD_LIBRARY_PATH");
	struct omr_path bundled;
	glob_t files;
	size_t size;
	char *text;

	for (size_t i = 0; i < OMR_LENGTH(system_libraries); i++)
		omr_landlock_allow_exactly(system_libraries[i], OMR_ACCESS_READ);
	/* A bundle brings libraries of its own, such as libomp, and keeps nothing else there. */
	if (omr_path_beside_executable("bundled", &bundled, NULL))
		omr_landlock_allow_exactly(bundled.text, OMR_ACCESS_READ);
	if (search_path)
		allow_libraries_on(strdup(search_path), ":;");
	allow_cached_libraries();
	if (glob("/etc/ld.so.conf{,.d/*.conf}", GLOB_BRACE | GLOB_NOSORT, NULL, &files))
		return;
	for (char **file = files.gl_pathv; *file; file++)
		if (omr_file_read(*file, LARGEST_LOADER_FILE, &text, &size, NULL))
			allow_libraries_on(text, "\n");
	globfree(&files);
}
