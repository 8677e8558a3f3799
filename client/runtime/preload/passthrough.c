/* Pass-through: finding stock libomptarget where the loader would have, but for our stub. */
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/runtime/preload/dynamic_loader.h"
#include "core/os/file.h"

#define SONAME_PREFIX "libomptarget.so"

struct need {
	const char *soname;
	const char *by; /* "" for the program */
};

static int find_need(struct dl_phdr_info *info, size_t size, void *context)
{
	const Elf64_Dyn *dynamic = NULL, *at;
	struct need *need = context;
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
			*need = (struct need){name, info->dlpi_name};
			return 1;
		}
	}
	return 0;
}

/* RPATH, LD_LIBRARY_PATH, RUNPATH and the system's folders, in the loader's order. */
static bool find_on_search_path(const struct need *need, struct omr_path *path)
{
	void *handle = dlopen(need->by[0] ? need->by : NULL, RTLD_LAZY | RTLD_NOLOAD);
	Dl_serinfo size, *folders = NULL;
	struct omr_error ignored;
	bool found = false;

	if (handle && dlinfo(handle, RTLD_DI_SERINFOSIZE, &size) == 0 &&
	    (folders = malloc(size.dls_size))) {
		*folders = size;
		if (dlinfo(handle, RTLD_DI_SERINFO, folders))
			folders->dls_cnt = 0;
	}
	for (unsigned i = 0; folders && !found && i < folders->dls_cnt; i++)
		found = omr_path_format(path, &ignored, "%s/%s", folders->dls_serpath[i].dls_name,
					need->soname) &&
			access(path->text, R_OK) == 0;
	free(folders);
	if (handle)
		dlclose(handle);
	return found;
}

/* Every version of the cache's format holds the paths as plain strings. */
static bool find_in_loader_cache(const struct need *need, struct omr_path *path)
{
	struct omr_error ignored;
	bool found = false;
	char *cache;
	size_t size;

	if (!omr_file_read("/etc/ld.so.cache", SIZE_MAX, &cache, &size, &ignored))
		return false;
	for (size_t at = 0; !found && at < size; at += strlen(cache + at) + 1)
		found = cache[at] == '/' && strcmp(basename(cache + at), need->soname) == 0 &&
			omr_path_format(path, &ignored, "%s", cache + at);
	free(cache);
	return found;
}

bool omr_passthrough_open(void **handle, struct omr_error *err)
{
	static void *_Atomic opened;
	struct omr_path path;
	struct need need;
	void *stock = opened;

	if (stock || !dl_iterate_phdr(find_need, &need)) {
		*handle = stock;
		return true;
	}
	/* A version that we have no stub for is loaded already. */
	stock = dlopen(need.soname, RTLD_LAZY | RTLD_NOLOAD);
	if (!stock || !dlsym(stock, "__tgt_register_lib")) {
		dlerror();
		if (!find_on_search_path(&need, &path) && !find_in_loader_cache(&need, &path))
			return omr_fail(
				err, OMR_ERR_SYSTEM,
				"the program needs %s, which is not installed. Install it, or "
				"set LIBOMPTARGET_PLUGIN=remote to offload through omp-remote.",
				need.soname);
		/* As visible as it would have been: no more so than the libomp beside it. */
		stock = dlopen(path.text,
			       RTLD_LAZY | (need.by[0] && !omr_loader_find_global("__kmpc_barrier")
						    ? RTLD_LOCAL
						    : RTLD_GLOBAL));
	}
	if (!stock)
		return omr_fail(err, OMR_ERR_SYSTEM, "cannot load stock libomptarget: %s",
				dlerror());
	*handle = opened = stock;
	return true;
}
