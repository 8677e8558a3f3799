#include "client/runtime/preload/passthrough.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/runtime/abi/dynamic_loader.h"
#include "core/os/file.h"

#define SONAME_PREFIX "libomptarget.so"

struct stock_search {
	const char *soname;
	const char *by;	      /* the object that needs it; "" for the program */
	struct omr_path path; /* the file that was tried last */
	void *stock;
	struct omr_error *err;
};

static int find_needed(struct dl_phdr_info *info, size_t size, void *context)
{
	const Elf64_Dyn *dynamic = NULL, *at;
	struct stock_search *search = context;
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
			search->soname = name;
			search->by = info->dlpi_name;
			return 1;
		}
	}
	return 0;
}

/* Opens the library if it is stock libomptarget. Any stub of ours leads back here, so is not. */
static void *open_if_stock(const char *name, int mode)
{
	void *library = dlopen(name, RTLD_LAZY | mode), *symbol;

	if (!library)
		return NULL;
	symbol = dlsym(library, "__tgt_register_lib");
	if (symbol && !omr_loader_is_own_address(symbol))
		return library;
	dlerror();
	dlclose(library);
	return NULL;
}

/* Tries the soname in a directory. Returns true if that ends the search, as a broken file does. */
static bool try_directory(struct stock_search *search, const char *directory)
{
	const char *failure;

	if (!omr_path_format(&search->path, NULL, "%s/%s", directory, search->soname) ||
	    access(search->path.text, R_OK))
		return false;
	search->stock = open_if_stock(search->path.text, RTLD_LOCAL);
	failure = search->stock ? NULL : dlerror();
	if (failure)
		omr_error_set(search->err, OMR_ERR_SYSTEM, "cannot load stock libomptarget: %s",
			      failure);
	return search->stock || failure;
}

/* Searches RPATH, LD_LIBRARY_PATH, RUNPATH and the system directories, in the loader's order. */
static bool search_path(struct stock_search *search)
{
	void *handle = dlopen(search->by[0] ? search->by : NULL, RTLD_LAZY | RTLD_NOLOAD);
	Dl_serinfo size, *directories = NULL;
	bool found = false;

	if (handle && dlinfo(handle, RTLD_DI_SERINFOSIZE, &size) == 0 &&
	    (directories = malloc(size.dls_size))) {
		*directories = size;
		if (dlinfo(handle, RTLD_DI_SERINFO, directories))
			directories->dls_cnt = 0;
	}
	for (unsigned i = 0; directories && !found && i < directories->dls_cnt; i++)
		found = try_directory(search, directories->dls_serpath[i].dls_name);
	free(directories);
	if (handle)
		dlclose(handle);
	return found;
}

/* Searches ld.so.cache. Every version of its format holds the paths as plain strings. */
static bool search_loader_cache(struct stock_search *search)
{
	bool found = false;
	char *cache;
	size_t size;

	if (!omr_file_read("/etc/ld.so.cache", SIZE_MAX, &cache, &size, NULL))
		return false;
	for (size_t at = 0; !found && at < size; at += strlen(cache + at) + 1)
		found = cache[at] == '/' && strcmp(basename(cache + at), search->soname) == 0 &&
			try_directory(search, omr_path_directory(cache + at).text);
	free(cache);
	return found;
}

/* Searches libomp's real directory. Debian keeps stock there, and off the loader's path. */
static bool search_beside_libomp(struct stock_search *search)
{
	struct omr_loaded_object libomp;
	struct omr_path path;

	return omr_loader_object_at(omr_loader_find(OMR_LIBOMP_SYMBOL, NULL), &libomp) &&
	       realpath(libomp.path, path.text) &&
	       try_directory(search, omr_path_directory(path.text).text);
}

/* Loads stock in the scope that it would have had: global only if libomp's is. */
static bool load_stock(struct stock_search *search)
{
	/* A version that we have no stub for is loaded already. */
	if ((search->stock = open_if_stock(search->soname, RTLD_NOLOAD)))
		return true;
	dlerror();
	if (!search_path(search) && !search_loader_cache(search) && !search_beside_libomp(search))
		return omr_fail(search->err, OMR_ERR_SYSTEM,
				"the program needs %s, which is not installed. Install it, or "
				"set LIBOMPTARGET_PLUGIN=remote to offload through omp-remote.",
				search->soname);
	if (search->stock && (!search->by[0] || omr_loader_find_first(OMR_LIBOMP_SYMBOL)))
		dlopen(search->path.text, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
	return search->stock;
}

bool omr_passthrough_open(void **handle, struct omr_error *err)
{
	static void *_Atomic opened;
	struct stock_search search = {.err = err};

	if (!opened && dl_iterate_phdr(find_needed, &search)) {
		if (!load_stock(&search))
			return false;
		opened = search.stock;
	}
	*handle = opened;
	return true;
}
