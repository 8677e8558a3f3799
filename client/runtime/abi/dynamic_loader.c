#include "client/runtime/abi/dynamic_loader.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "core/util/array.h"
#include "proto/constants.h"

struct object_search {
	uintptr_t address;
	size_t skip; /* without an address: how many objects to pass over */
	struct omr_loaded_object *found;
};

static int match_object(struct dl_phdr_info *info, size_t size, void *context)
{
	struct object_search *search = context;
	struct omr_range range = {.begin = UINT64_MAX};

	(void)size;
	for (const Elf64_Phdr *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++)
		if (at->p_type == PT_LOAD) {
			range.begin = omr_min(range.begin, info->dlpi_addr + at->p_vaddr);
			range.end = omr_max(range.end, info->dlpi_addr + at->p_vaddr + at->p_memsz);
		}
	*search->found = (struct omr_loaded_object){info->dlpi_name, range, info->dlpi_addr};
	if (search->address)
		return range.begin <= search->address && search->address < range.end;
	return search->skip-- == 0;
}

bool omr_loader_object_at(const void *address, struct omr_loaded_object *object)
{
	return address && dl_iterate_phdr(match_object,
					  &(struct object_search){(uintptr_t)address, 0, object});
}

const char *omr_loader_file_of(const struct omr_loaded_object *object)
{
	const char *named = getenv(OMR_ON_NODE_VARIABLE);

	if (object->path[0])
		return object->path;
	/* If Linux has loaded no interpreter, then the loader has been run as the program. */
	return named && !getauxval(AT_BASE) ? named : "/proc/self/exe";
}

/* Finds one object by index. A loop uses this because dl_iterate_phdr's callback may not dlopen. */
static bool object_number(size_t number, struct omr_loaded_object *object)
{
	return dl_iterate_phdr(match_object, &(struct object_search){0, number, object});
}

bool omr_loader_is_own_address(const void *address)
{
	extern const char __ehdr_start[] __attribute__((visibility("hidden")));
	extern const char _end[] __attribute__((visibility("hidden")));

	return (uintptr_t)address >= (uintptr_t)__ehdr_start &&
	       (uintptr_t)address < (uintptr_t)_end;
}

bool omr_loader_own_directory(struct omr_path *directory, struct omr_error *err)
{
	static const char anchor;
	struct omr_loaded_object self;

	if (!omr_loader_object_at(&anchor, &self) || !realpath(self.path, directory->text))
		return omr_fail(err, OMR_ERR_SYSTEM,
				"the library cannot find itself; preload it by an absolute path");
	*strrchr(directory->text, '/') = '\0';
	return true;
}

/* Calls dlsym(), ignoring our own symbols. Hides a failure from the program's next dlerror(). */
static void *look_up(void *handle, const char *name)
{
	void *symbol = dlsym(handle, name);

	if (!symbol)
		dlerror();
	return omr_loader_is_own_address(symbol) ? NULL : symbol;
}

void *omr_loader_find_first(const char *name)
{
	void *program = dlopen(NULL, RTLD_LAZY), *symbol = dlsym(program, name);

	if (!symbol)
		dlerror();
	dlclose(program);
	return symbol;
}

void *omr_loader_find_global(const char *name)
{
	return look_up(RTLD_NEXT, name);
}

static void *find_in_scope_of(const struct omr_loaded_object *object, const char *name)
{
	void *handle = object->path[0] ? dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	struct omr_loaded_object provider;
	void *symbol;

	if (!handle)
		return NULL;
	symbol = look_up(handle, name);
	if (omr_loader_object_at(symbol, &provider))
		dlopen(provider.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
	dlclose(handle);
	return symbol;
}

void *omr_loader_find_local(const char *name, const void *caller)
{
	struct omr_loaded_object object;
	void *symbol =
		omr_loader_object_at(caller, &object) ? find_in_scope_of(&object, name) : NULL;

	for (size_t i = 0; !symbol && object_number(i, &object); i++)
		symbol = find_in_scope_of(&object, name);
	return symbol;
}

void *omr_loader_find(const char *name, const void *caller)
{
	void *symbol = omr_loader_find_global(name);

	return symbol ? symbol : omr_loader_find_local(name, caller);
}
