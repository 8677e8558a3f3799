#include "plugins/host/module.h"

#include <dlfcn.h>
#include <ffi.h>
#include <stdlib.h>
#include <string.h>

#include "core/util/text.h"
#include "plugins/host/call_graph.h"

enum {
	FIRST_CLANG_WITH_IMPLICIT_ARGUMENT = 18,
};

/* The symbols that an image defines, in order of name. dladdr1 would search them all each time. */
typedef OMR_ARRAY(struct omr_elf_symbol) export_list;

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct omr_elf_symbol *)a)->name,
		      ((const struct omr_elf_symbol *)b)->name);
}

static bool list_exports(Elf *elf, export_list *exports, struct omr_error *err)
{
	struct omr_elf_section table;
	struct omr_elf_symbol symbol;

	if (!omr_elf_section_of_type(elf, SHT_DYNSYM, &table))
		return true;
	for (size_t i = 1; omr_elf_symbol_at(elf, &table, i, &symbol); i++)
		if (symbol.entry.st_shndx != SHN_UNDEF && !omr_array_push(exports, symbol, err))
			return false;
	omr_array_sort(exports, by_name);
	return true;
}

static const GElf_Sym *find_export(const export_list *exports, const char *name)
{
	const struct omr_elf_symbol wanted = {.name = name};
	const struct omr_elf_symbol *found = omr_array_search(exports, &wanted, by_name);

	return found ? &found->entry : NULL;
}

/* Returns true if the kernel has an environment for a GPU's device runtime. */
static bool has_environment(const export_list *exports, const char *kernel)
{
	return find_export(exports, omr_text_format("%s_kernel_environment", kernel).text);
}

static bool bind_symbol(struct omr_host_module *module, const struct omr_call_graph *graph,
			const export_list *exports, struct omr_host_kernel *kernel,
			struct omr_symbol *symbol, struct omr_error *err)
{
	const GElf_Sym *entry = find_export(exports, symbol->name);
	void *address = dlsym(module->object.handle, symbol->name);

	if (symbol->kind == OMR_SYMBOL_VIRTUAL_TABLE) {
		if (address && entry && entry->st_size == sizeof(symbol->address))
			memcpy(&symbol->address, address, sizeof(symbol->address));
		return true;
	}
	if (!address || !entry)
		return omr_fail(err, OMR_ERR_INVALID,
				"it lacks %.500s, which the program declares for the device; "
				"rebuild all of the program with the same flags",
				symbol->name);
	if (symbol->kind == OMR_SYMBOL_VARIABLE) {
		if (!omr_backend_check_variable(symbol->name, symbol->size, entry->st_size, err))
			return false;
		symbol->address = (uintptr_t)address;
	} else if (symbol->kind == OMR_SYMBOL_INDIRECT_FUNCTION) {
		memcpy(&symbol->address, address, sizeof(symbol->address));
	} else {
		unsigned effects = omr_call_graph_effects(graph, entry->st_value);

		*kernel = (struct omr_host_kernel){
			module, symbol->name, .forks = effects & OMR_CALL_FORKS,
			.has_teams = effects & OMR_CALL_FORKS_TEAMS,
			.is_one_team = has_environment(exports, symbol->name)};
		*(void **)&kernel->code = address;
		symbol->kernel = (struct omr_kernel *)kernel;
		symbol->printing_call = omr_call_graph_printing_call(graph, entry->st_value);
	}
	return true;
}

static bool bind_symbols(struct omr_host_module *module, Elf *elf, struct omr_symbol *symbols,
			 size_t count, struct omr_error *err)
{
	struct omr_call_graph graph;
	export_list exports = {0};
	bool ok;

	if (!omr_call_graph_build(&graph, elf, module->object.handle, err))
		return false;
	ok = list_exports(elf, &exports, err);
	for (size_t i = 0; ok && i < count; i++)
		ok = bind_symbol(module, &graph, &exports, &module->kernels[i], &symbols[i], err);
	free(exports.at);
	omr_call_graph_free(&graph);
	return ok;
}

static bool find_destructors(Elf *elf)
{
	struct omr_elf_section section;
	struct omr_elf_symbol symbol;

	/* Every shared object has one finaliser, which runs what was given to atexit. */
	if (omr_elf_section_of_type(elf, SHT_FINI_ARRAY, &section) &&
	    section.header.sh_size > sizeof(uint64_t))
		return true;
	if (!omr_elf_section_of_type(elf, SHT_DYNSYM, &section))
		return true;
	for (size_t i = 1; omr_elf_symbol_at(elf, &section, i, &symbol); i++)
		if (strstr(symbol.name, "atexit"))
			return true;
	return false;
}

bool omr_host_module_load(struct omr_backend_image *image, struct omr_error *err)
{
	struct omr_host_module *module =
		calloc(1, sizeof(*module) + image->symbol_count * sizeof(*module->kernels));
	Elf *elf;

	if (!module)
		return omr_fail_memory(err);
	if (!omr_elf_open(image->bytes, image->size, &elf, err))
		goto free_module;
	module->clang_version = omr_elf_clang_version(elf);
	if (!omr_elf_check_clang_version(module->clang_version, err) ||
	    !omr_loader_open(image->bytes, image->size, elf, &module->object, err))
		goto close_elf;
	if (!bind_symbols(module, elf, image->symbols, image->symbol_count, err))
		goto close_object;
	image->has_destructors = find_destructors(elf);
	image->base = module->object.base;
	elf_end(elf);
	image->module = (struct omr_module *)module;
	return true;

close_object:
	omr_loader_close(&module->object);
close_elf:
	elf_end(elf);
free_module:
	free(module);
	return false;
}

bool omr_host_module_unload(struct omr_module *loaded, struct omr_error *err)
{
	(void)err;
	omr_loader_close(&((struct omr_host_module *)loaded)->object);
	free(loaded);
	return true;
}

static void *allocate_words(size_t count)
{
	void *words = calloc(count, sizeof(void *));

	if (!words)
		omr_host_settings->abort("the node has no memory left for its arguments");
	return words;
}

void omr_host_call(void (*function)(void), const uint64_t *first, size_t first_count,
		   const uint64_t *rest, size_t rest_count)
{
	size_t count = first_count + rest_count;
	ffi_type **types = allocate_words(2 * count + 1);
	const void **values = (const void **)types + count;
	ffi_cif call;

	for (size_t i = 0; i < count; i++) {
		types[i] = &ffi_type_uint64;
		values[i] = i < first_count ? &first[i] : &rest[i - first_count];
	}
	if (ffi_prep_cif(&call, FFI_DEFAULT_ABI, (unsigned)count, &ffi_type_void, types))
		omr_host_settings->abort("libffi cannot pass its arguments");
	ffi_call(&call, function, NULL, (void **)values);
	free((void *)types);
}

bool omr_host_kernel_check(const struct omr_launch *launch, struct omr_error *err)
{
	return launch->abi_version != 2 || omr_host_kernel_of(launch)->module->clang_version ||
	       omr_fail(err, OMR_ERR_UNSUPPORTED,
			"the image does not say whether clang 16, 17 or 18 built it, and "
			"they pass arguments differently; rebuild it without -fno-ident");
}

static const uint64_t no_environment;

/* Calls a kernel that takes one array, which points to each argument and then the implicit one. */
static void call_with_array(const struct omr_launch *launch)
{
	const uint64_t **values = allocate_words(launch->argument_count + 1);

	for (size_t i = 0; i < launch->argument_count; i++)
		values[i] = &launch->arguments[i];
	values[launch->argument_count] = &no_environment;
	((void (*)(const uint64_t **))omr_host_kernel_of(launch)->code)(values);
	free((void *)values);
}

void omr_host_kernel_call(const struct omr_launch *launch)
{
	const struct omr_host_kernel *kernel = omr_host_kernel_of(launch);
	/* clang 18 added an implicit first argument without changing the ABI's version. */
	bool implicit = launch->abi_version > 2 ||
			(launch->abi_version == 2 &&
			 kernel->module->clang_version >= FIRST_CLANG_WITH_IMPLICIT_ARGUMENT);

	if (launch->abi_version >= OMR_ABI_OF_CLANG_23)
		call_with_array(launch);
	else
		omr_host_call(kernel->code, &no_environment, implicit, launch->arguments,
			      launch->argument_count);
}
