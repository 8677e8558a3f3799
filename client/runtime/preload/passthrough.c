#include "client/runtime/preload/passthrough.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/runtime/abi/dynamic_loader.h"
#include "core/os/file.h"

#define SONAME_PREFIX "libomptarget.so"

struct needed_library {
	const char *soname;
	const char *by; /* "" for the program */
};

static int find_needed(struct dl_phdr_info *info, size_t size, void *context)
{
	const Elf64_Dyn *dynamic = NULL, *at;
	struct needed_library *needed = context;
	uintptr_t strings = 0;

	(void)size;
	for (size_t i = 0; i < info->dlpi_phnum; i++)
		if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
			dynamic = (const Elf64_Dyn *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
	for (at = dynamic; at && at->d_tag != DT_NULL; at++)
		if (at->d_tag == DT_STRTAB)
			strings = at->d_un.d_ptr;
	/* The loader relocates this entry only where it can write. */
	if (strings < info->dlpi_addr)
		strings += info->dlpi_addr;
	for (at = dynamic; at && at->d_tag != DT_NULL; at++) {
		const char *name = (const char *)(strings + at->d_un.d_val);

		if (at->d_tag == DT_NEEDED &&
		    strncmp(name, SONAME_PREFIX, strlen(SONAME_PREFIX)) == 0) {
			*needed = (struct needed_library){name, info->dlpi_name};
			return 1;
		}
	}
	return 0;
}

/* Searches RPATH, LD_LIBRARY_PATH, RUNPATH and the system directories, in the loader's order. */
static bool find_on_search_path(const struct needed_library *needed, struct omr_path *path)
{
	void *handle = dlopen(needed->by[0] ? needed->by : NULL, RTLD_LAZY | RTLD_NOLOAD);
	Dl_serinfo size, *directories = NULL;
	bool found = false;

	if (handle && dlinfo(handle, RTLD_DI_SERINFOSIZE, &size) == 0 &&
	    (directories = malloc(size.dls_size))) {
		*directories = size;
		if (dlinfo(handle, RTLD_DI_SERINFO, directories))
			directories->dls_cnt = 0;
	}
	for (unsigned i = 0; directories && !found && i < directories->dls_cnt; i++)
		found = omr_path_format(path, NULL, "%s/%s", directories->dls_serpath[i].dls_name,
					needed->soname) &&
			access(path->text, R_OK) == 0;
	free(directories);
	if (handle)
		dlclose(handle);
	return found;
}

/* Searches ld.so.cache. Every version of its format holds the paths as plain strings. */
static bool find_in_loader_cache(const struct needed_library *needed, struct omr_path *path)
{
	bool found = false;
	char *cache;
	size_t size;

	if (!omr_file_read("/etc/ld.so.cache", SIZE_MAX, &cache, &size, NULL))
		return false;
	for (size_t at = 0; !found && at < size; at += strlen(cache + at) + 1)
		found = cache[at] == '/' && strcmp(basename(cache + at), needed->soname) == 0 &&
			omr_path_format(path, NULL, "%s", cache + at);
	free(cache);
	return found;
}

bool omr_passthrough_open(void **handle, struct omr_error *err)
{
	static void *_Atomic opened;
	struct omr_path path;
	struct needed_library needed;
	void *stock = opened;

	if (stock || !dl_iterate_phdr(find_needed, &needed)) {
		*handle = stock;
		return true;
	}
	/* A version that we have no stub for is loaded already. */
	stock = dlopen(needed.soname, RTLD_LAZY | RTLD_NOLOAD);
	if (!stock || !dlsym(stock, "__tgt_register_lib")) {
		dlerror();
		if (!find_on_search_path(&needed, &path) && !find_in_loader_cache(&needed, &path))
			return omr_fail(
				err, OMR_ERR_SYSTEM,
				"the program needs %s, which is not installed. Install it, or "
				"set LIBOMPTARGET_PLUGIN=remote to offload through omp-remote.",
				needed.soname);
		/* Its scope is what it would have been: global only if libomp's is. */
		stock = dlopen(path.text, RTLD_LAZY | (needed.by[0] && !omr_loader_find_global(
									       "__kmpc_barrier")
							       ? RTLD_LOCAL
							       : RTLD_GLOBAL));
	}
	if (!stock)
		return omr_fail(err, OMR_ERR_SYSTEM, "cannot load stock libomptarget: %s",
				dlerror());
	*handle = opened = stock;
	return true;
}
