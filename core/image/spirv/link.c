/*
 * Links the files of a SPIR-V program. clang hides device functions, so spirv-link cannot connect
 * calls to them. spirv-link also keeps every file's copy of a weak or built-in variable.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "core/image/spirv/module.h"
#include "core/image/spirv/runtime_abi.h"

enum {
	KERNEL_BUILT_INS = SpvBuiltInSubgroupLocalInvocationId + 1
};

/* Lists the features that the device runtime lacks on purpose, by the imports that they need. */
static const struct {
	const char *pattern; /* for fnmatch with FNM_EXTMATCH */
	const char *feature, *remedy;
} unsupported[] = {
	{"__kmpc_*task*", "tasks", "use a worksharing loop or sections"},
	{"__kmpc_@(*ordered|doacross_*|dispatch_fini_*)", "`ordered`", "run that loop serially"},
	{"__kmpc_cancel*", "cancellation", "test a flag instead"},
	{"__kmpc_copyprivate", "`copyprivate`", "use a shared variable"},
	{"omp_*_lock*", "locks", "use `critical` or `atomic`"},
	{"@(malloc|calloc|realloc|free|omp_*alloc|omp_free|__kmpc_alloc|__kmpc_free)",
	 "memory allocation", "map the memory, or use omp_target_alloc"},
	{"__assert_fail", "assert", "build with -DNDEBUG"},
	{"omp_get_wti@(me|ck)", "the clock", "time the region from the host"},
};

static bool is_variable(const struct omr_spirv_module *module, uint32_t id)
{
	struct omr_instruction definition = omr_spirv_definition(module, id);

	return definition.opcode == SpvOpVariable && !omr_spirv_id(module, id)->function &&
	       omr_spirv_word(definition, 3) == SpvStorageClassCrossWorkgroup;
}

static bool is_function(const struct omr_spirv_module *module, uint32_t id)
{
	return omr_spirv_definition(module, id).opcode == SpvOpFunction;
}

/* Orders by name, and among equal names puts the exported ones first. */
static int by_name(const void *left, const void *right)
{
	const struct omr_spirv_name *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	return order ? order : b->exported - a->exported;
}

/* Fills in `module->names`. OMR_SPIRV_MARKER counts as defined, since the server defines it. */
static bool list_names(struct omr_spirv_module *module, struct omr_error *err)
{
	for (uint32_t i = 1; i < module->bound; i++) {
		struct omr_spirv_id *id = &module->ids[i];
		struct omr_spirv_name entry;

		if (!id->name || !(is_variable(module, i) || is_function(module, i)))
			continue;
		if (is_variable(module, i) && strcmp(id->name, OMR_SPIRV_MARKER) == 0)
			id->linkage = OMR_LINKAGE_EXPORTED;
		entry = (struct omr_spirv_name){id->name, i, id->linkage == OMR_LINKAGE_EXPORTED};
		if (id->linkage <= OMR_LINKAGE_EXPORTED &&
		    !omr_array_push(&module->names, entry, err))
			return false;
	}
	omr_array_sort(&module->names, by_name);
	for (size_t i = 1; i < module->names.count; i++)
		module->ids[module->names.at[i].id].name_repeats =
			strcmp(module->names.at[i].name, module->names.at[i - 1].name) == 0;
	return true;
}

/* Returns entry `index` of `module->names` if it has that name, or else NULL. */
static const struct omr_spirv_name *named(const struct omr_spirv_module *module, size_t index,
					  const char *name)
{
	if (index >= module->names.count || strcmp(module->names.at[index].name, name) != 0)
		return NULL;
	return &module->names.at[index];
}

static size_t first_named(const struct omr_spirv_module *module, const char *name)
{
	size_t low = 0, high = module->names.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(module->names.at[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint32_t omr_spirv_variable(const struct omr_spirv_module *module, const char *name)
{
	const struct omr_spirv_name *found = named(module, first_named(module, name), name);

	if (!found || !found->exported || !is_variable(module, found->id))
		return 0;
	return omr_spirv_linked_id(module, found->id);
}

/* Merges the copies of each variable. It keeps the first, which is defined before the others. */
static bool merge_variables(struct omr_spirv_module *module, struct omr_error *err)
{
	uint32_t built_ins[KERNEL_BUILT_INS] = {0};
	uint32_t *kept = calloc(module->names.count + 1, sizeof(*kept));

	if (!kept)
		return omr_fail_memory(err);
	OMR_SPIRV_FOREACH(instruction, module) {
		uint32_t number = omr_spirv_word(instruction, 2), *first;
		struct omr_spirv_id *id = omr_spirv_id(module, number);

		if (instruction.opcode != SpvOpVariable)
			continue;
		if (id->linkage == OMR_LINKAGE_BUILT_IN && id->built_in < KERNEL_BUILT_INS)
			first = &built_ins[id->built_in];
		else if (id->linkage == OMR_LINKAGE_EXPORTED && is_variable(module, number))
			first = &kept[first_named(module, id->name)];
		else
			continue;
		id->same_as = *first;
		if (!*first)
			*first = number;
	}
	free(kept);
	return true;
}

static bool fail_import(const char *name, struct omr_error *err)
{
	if (strncmp(name, OMR_SPIRV_MARKER_STEM, strlen(OMR_SPIRV_MARKER_STEM)) == 0)
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"the image has version %.20s of the device runtime, and this omp-remote takes version %s; with the omp-remote that the server has, " OMR_SPIRV_REBUILD,
			name + strlen(OMR_SPIRV_MARKER_STEM),
			&OMR_SPIRV_MARKER[strlen(OMR_SPIRV_MARKER_STEM)]);
	if (strcmp(name, "__kmpc_target_init") == 0)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"the image has no device runtime; " OMR_SPIRV_REBUILD);
	if (strcmp(name, OMR_SPIRV_TOO_MANY_ARGUMENTS) == 0)
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"a parallel region uses more than %d variables from outside it; gather them into a struct or an array",
			OMR_SPIRV_MAX_ARGUMENTS - 2);
	for (size_t i = 0; i < OMR_LENGTH(unsupported); i++)
		if (fnmatch(unsupported[i].pattern, name, FNM_EXTMATCH) == 0)
			return omr_fail(err, OMR_ERR_UNSUPPORTED,
					"a SPIR-V kernel cannot use %s (it calls %.200s); %s",
					unsupported[i].feature, name, unsupported[i].remedy);
	return omr_fail(
		err, OMR_ERR_UNSUPPORTED,
		"the device code uses %.500s, which neither it nor the SPIR-V device runtime defines; put its definition under `declare target`, or do without it",
		name);
}

static bool link_import(struct omr_spirv_module *module, uint32_t import, struct omr_error *err)
{
	const char *name = module->ids[import].name;
	size_t index = first_named(module, name);
	const struct omr_spirv_name *found = named(module, index, name);

	if (!found || !is_function(module, import) || !is_function(module, found->id))
		return fail_import(name, err);
	if (!found->exported && named(module, index + 1, name))
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"several files define a device function %.500s, and SPIR-V does not say which of them are static; rename those",
			name);
	module->ids[import].same_as = found->id;
	return true;
}

/* Returns true for an import whose absence explains all the others, and so is reported first. */
static bool is_root_cause(const char *name)
{
	return fnmatch("@(" OMR_SPIRV_MARKER_STEM "*|__kmpc_target_init)", name, FNM_EXTMATCH) == 0;
}

static bool link_imports(struct omr_spirv_module *module, bool root_causes, struct omr_error *err)
{
	for (uint32_t i = 1; i < module->bound; i++) {
		const struct omr_spirv_id *id = &module->ids[i];

		if (id->linkage == OMR_LINKAGE_IMPORTED && is_root_cause(id->name) == root_causes &&
		    !link_import(module, i, err))
			return false;
	}
	return true;
}

bool omr_spirv_link(struct omr_spirv_module *module, struct omr_error *err)
{
	return list_names(module, err) && merge_variables(module, err) &&
	       link_imports(module, true, err) && link_imports(module, false, err);
}
