/* Sets up LLVM's device runtime in an image, and runs the image's constructors and destructors. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/image/device_rtl_abi.h"
#include "plugins/gpu/module.h"
#include "plugins/gpu/staging.h"

/* Constructors or destructors. The compiler makes a kernel that calls an array of them. */
struct phase {
	const char *description;
	const char *amd_kernel, *nvidia_kernel;
	/* NVIDIA's linker builds no array, but leaves variables named PREFIX..._PRIORITY. */
	const char *prefix, *array_start, *array_end;
};

static const struct phase construction = {
	"constructors",		"amdgcn.device.init", "nvptx$device$init",
	"__init_array_object_", "__init_array_start", "__init_array_end",
};
static const struct phase destruction = {
	"destructors",		"amdgcn.device.fini", "nvptx$device$fini",
	"__fini_array_object_", "__fini_array_start", "__fini_array_end",
};

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int by_host_address(const void *a, const void *b)
{
	return compare(((const struct omr_indirect_call *)a)->host_address,
		       ((const struct omr_indirect_call *)b)->host_address);
}

/* Returns how many bytes need a pair in the call table: each word of a virtual table has one. */
static uint64_t callable_size(const struct omr_symbol *symbol)
{
	if (symbol->kind == OMR_SYMBOL_VIRTUAL_TABLE && symbol->address)
		return symbol->size;
	return symbol->kind == OMR_SYMBOL_INDIRECT_FUNCTION;
}

static bool upload_call_table(struct omr_gpu_module *module, const struct omr_symbol *symbols,
			      size_t symbol_count, struct omr_device_environment *environment,
			      struct omr_error *err)
{
	OMR_ARRAY(struct omr_indirect_call) calls = {0};
	bool ok = true;

	for (const struct omr_symbol *symbol = symbols; symbol < symbols + symbol_count; symbol++)
		for (uint64_t at = 0; ok && at < callable_size(symbol); at += sizeof(uint64_t))
			ok = omr_array_push(&calls,
					    ((struct omr_indirect_call){symbol->host_address + at,
									symbol->address + at}),
					    err);
	if (ok && calls.count) {
		qsort(calls.at, calls.count, sizeof(*calls.at), by_host_address);
		environment->call_count = calls.count;
		ok = omr_module_allocate(module, calls.at, calls.count * sizeof(*calls.at),
					 &environment->call_table, err);
	}
	free(calls.at);
	return ok;
}

static bool set_environment(struct omr_gpu_module *module, const struct omr_symbol *symbols,
			    size_t symbol_count, struct omr_error *err)
{
	struct omr_device_environment environment = {
		.device_count = omr_gpu.settings->device_count,
		.device_number = omr_gpu.settings->device_number,
		.shared_memory =
			(uint32_t)omr_min(omr_gpu.settings->shared_memory_size, UINT32_MAX),
		.clock_frequency = omr_gpu.properties.clock_frequency,
		.resident_warps = omr_gpu.properties.resident_warps,
	};

	return upload_call_table(module, symbols, symbol_count, &environment, err) &&
	       omr_module_set_variable(module, OMR_DEVICE_ENVIRONMENT, &environment,
				       sizeof(environment), err);
}

static bool set_heap(struct omr_gpu_module *module, struct omr_error *err)
{
	static const struct omr_device_heap_tracker tracker = {.smallest = UINT32_MAX};
	struct omr_device_heap heap = {.size = omr_gpu.properties.heap_size};
	struct omr_elf_symbol symbol;
	uint64_t variable, size;

	if (!heap.size || !omr_elf_symbol_named(module->image.elf, OMR_DEVICE_HEAP, &symbol))
		return true;
	if (!omr_module_allocate(module, NULL, heap.size, &heap.address, err)) {
		omr_error_prepend(err,
				  "cannot set %" PRIu64
				  " bytes aside for malloc in kernels (LIBOMPTARGET_HEAP_SIZE): ",
				  heap.size);
		return false;
	}
	if (!omr_driver_find_variable(module->handle, OMR_DEVICE_HEAP, &variable, &size, err))
		return false;
	/* LLVM's allocator takes the heap to end `size` bytes after this variable's own address. */
	heap.size += heap.address - variable;
	return omr_module_set_variable(module, OMR_DEVICE_HEAP, &heap, sizeof(heap), err) &&
	       omr_module_set_variable(module, OMR_DEVICE_HEAP_TRACKER, &tracker, sizeof(tracker),
				       err);
}

struct array_entry {
	const char *variable;
	uint64_t priority, position;
};

static int by_priority(const void *a, const void *b)
{
	const struct array_entry *first = a, *second = b;
	int order = compare(first->priority, second->priority);

	return order ? order : compare(first->position, second->position);
}

static bool upload_array(struct omr_gpu_module *module, const struct phase *phase,
			 struct array_entry *entries, size_t count, struct omr_error *err)
{
	uint64_t start, end, function;

	qsort(entries, count, sizeof(*entries), by_priority);
	if (!omr_module_allocate(module, NULL, count * sizeof(function), &start, err))
		return false;
	end = start;
	for (size_t i = 0; i < count; i++, end += sizeof(function))
		if (!omr_module_read_word(module, entries[i].variable, &function, err) ||
		    !omr_staging_write(end, &function, sizeof(function), err))
			return false;
	return omr_module_set_variable(module, phase->array_start, &start, sizeof(start), err) &&
	       omr_module_set_variable(module, phase->array_end, &end, sizeof(end), err);
}

static bool build_array(struct omr_gpu_module *module, const struct phase *phase,
			struct omr_error *err)
{
	OMR_ARRAY(struct array_entry) entries = {0};
	Elf *elf = module->image.elf;
	struct omr_elf_section table;
	struct omr_elf_symbol symbol;
	bool ok = true;

	omr_elf_section_of_type(elf, SHT_SYMTAB, &table); /* the reader requires one in a cubin */
	for (size_t i = 1; ok && omr_elf_symbol_at(elf, &table, i, &symbol); i++) {
		struct array_entry entry = {.variable = symbol.name, .position = i};

		if (strncmp(symbol.name, phase->prefix, strlen(phase->prefix)) != 0)
			continue;
		entry.priority = strtoull(strrchr(symbol.name, '_') + 1, NULL, 10);
		ok = omr_array_push(&entries, entry, err);
	}
	if (ok && entries.count)
		ok = upload_array(module, phase, entries.at, entries.count, err);
	free(entries.at);
	return ok;
}

/* Fails if a cubin lists functions but lacks the kernel that calls them, as nvlink may leave it. */
static bool check_phase_is_empty(const struct omr_gpu_module *module, const struct phase *phase,
				 struct omr_error *err)
{
	struct omr_elf_section table;
	struct omr_elf_symbol symbol;

	omr_elf_section_of_type(module->image.elf, SHT_SYMTAB, &table);
	for (size_t i = 1; omr_elf_symbol_at(module->image.elf, &table, i, &symbol); i++)
		if (strncmp(symbol.name, phase->prefix, strlen(phase->prefix)) == 0)
			return omr_fail(
				err, OMR_ERR_INVALID,
				"it has %s, but not the kernel that runs them; link it again",
				phase->description);
	return true;
}

static bool run_phase(struct omr_gpu_module *module, const struct phase *phase,
		      struct omr_error *err)
{
	bool nvidia = module->image.kind == OMR_IMAGE_NVIDIA;
	const char *name = nvidia ? phase->nvidia_kernel : phase->amd_kernel;
	struct omr_gpu_function *kernel;

	if (!omr_gpu_image_kernel(&module->image, name))
		return !nvidia || check_phase_is_empty(module, phase, err);
	if ((!nvidia || build_array(module, phase, err)) &&
	    omr_module_find_kernel(module, name, &kernel, err) &&
	    omr_gpu_run_single_thread(kernel, err))
		return true;
	omr_error_prepend(err, "while running the %s of device variables: ", phase->description);
	return false;
}

bool omr_module_init(struct omr_gpu_module *module, const struct omr_symbol *symbols,
		     size_t symbol_count, struct omr_error *err)
{
	return set_environment(module, symbols, symbol_count, err) && set_heap(module, err) &&
	       run_phase(module, &construction, err);
}

bool omr_module_has_destructors(const struct omr_gpu_module *module)
{
	return omr_gpu_image_kernel(&module->image, destruction.nvidia_kernel) ||
	       omr_gpu_image_kernel(&module->image, destruction.amd_kernel);
}

bool omr_module_fini(struct omr_gpu_module *module, struct omr_error *err)
{
	return run_phase(module, &destruction, err);
}
