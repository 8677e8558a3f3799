/* Reads the kernels of an AMD code object, which describes them as MessagePack in an ELF note. */
#include <msgpack.h>
#include <string.h>

#include "core/image/gpu_internal.h"

enum {
	OLDEST_FORMAT = 4,
	NEWEST_FORMAT = 6,
	NOTE_METADATA = 32,
};

static const struct {
	const char *key;
	size_t offset;
} numbers[] = {
#define FIELD(member) offsetof(struct omr_kernel_info, member)
	{".group_segment_fixed_size", FIELD(shared_memory)},
	{".kernarg_segment_size", FIELD(argument_segment_size)},
	{".max_flat_workgroup_size", FIELD(max_threads)},
	{".private_segment_fixed_size", FIELD(scratch)},
	{".sgpr_count", FIELD(scalar_registers)},
	{".sgpr_spill_count", FIELD(scalar_spills)},
	{".vgpr_count", FIELD(registers)},
	{".vgpr_spill_count", FIELD(spills)},
	{".wavefront_size", FIELD(wave_size)},
#undef FIELD
};

static bool begins_with(const msgpack_object *text, const char *prefix)
{
	return text && text->type == MSGPACK_OBJECT_STR && text->via.str.size >= strlen(prefix) &&
	       memcmp(text->via.str.ptr, prefix, strlen(prefix)) == 0;
}

/* Returns the value under `key`, or NULL unless `map` is a map and the value has that type. */
static const msgpack_object *member(const msgpack_object *map, const char *key,
				    msgpack_object_type type)
{
	for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
		const msgpack_object_kv *pair = &map->via.map.ptr[i];

		if (begins_with(&pair->key, key) && pair->key.via.str.size == strlen(key))
			return pair->val.type == type ? &pair->val : NULL;
	}
	return NULL;
}

static uint32_t number(const msgpack_object *map, const char *key)
{
	const msgpack_object *value = member(map, key, MSGPACK_OBJECT_POSITIVE_INTEGER);

	return value ? (uint32_t)omr_min(value->via.u64, UINT32_MAX) : 0;
}

/* Returns the offset at which the kernel's last explicit argument ends. */
static uint64_t parameter_size(const msgpack_object *description)
{
	const msgpack_object *arguments = member(description, ".args", MSGPACK_OBJECT_ARRAY);
	uint64_t end = 0;

	for (uint32_t i = 0; arguments && i < arguments->via.array.size; i++) {
		const msgpack_object *argument = &arguments->via.array.ptr[i];

		if (!begins_with(member(argument, ".value_kind", MSGPACK_OBJECT_STR), "hidden_"))
			end = (uint64_t)number(argument, ".offset") + number(argument, ".size");
	}
	return end;
}

static bool read_kernel(struct omr_gpu_image *image, const msgpack_object *description,
			struct omr_error *err)
{
	const msgpack_object *name = member(description, ".name", MSGPACK_OBJECT_STR);
	const msgpack_object *dynamic =
		member(description, ".uses_dynamic_stack", MSGPACK_OBJECT_BOOLEAN);
	uint64_t parameters = parameter_size(description);
	struct omr_kernel_info *kernel;

	if (!name)
		return omr_fail_damaged(err, "kernel metadata");
	if (!omr_gpu_image_add(image, name->via.str.ptr, name->via.str.size, &kernel, err))
		return false;
	for (size_t i = 0; i < OMR_LENGTH(numbers); i++) {
		uint32_t value = number(description, numbers[i].key);

		memcpy((char *)kernel + numbers[i].offset, &value, sizeof(value));
	}
	if (parameters > kernel->argument_segment_size ||
	    (kernel->wave_size != 32 && kernel->wave_size != 64))
		return omr_fail_damaged(err, "kernel metadata");
	kernel->parameter_size = (uint32_t)parameters;
	kernel->dynamic_stack = dynamic && dynamic->via.boolean;
	return true;
}

static bool read_metadata(struct omr_gpu_image *image, const char *bytes, size_t size,
			  struct omr_error *err)
{
	const msgpack_object *kernels = NULL;
	msgpack_unpacked document;
	size_t offset = 0;
	bool ok;

	msgpack_unpacked_init(&document);
	if (msgpack_unpack_next(&document, bytes, size, &offset) == MSGPACK_UNPACK_SUCCESS)
		kernels = member(&document.data, "amdhsa.kernels", MSGPACK_OBJECT_ARRAY);
	ok = kernels || omr_fail_damaged(err, "kernel metadata");
	for (uint32_t i = 0; ok && i < kernels->via.array.size; i++)
		ok = read_kernel(image, &kernels->via.array.ptr[i], err);
	msgpack_unpacked_destroy(&document);
	return ok;
}

/* Reads every metadata note, since the linker keeps one for each object that it was given. */
static bool read_notes(struct omr_gpu_image *image, Elf_Data *notes, struct omr_error *err)
{
	static const char vendor[] = "AMDGPU";
	const char *bytes = notes->d_buf;
	size_t next = 0, name, body;
	GElf_Nhdr note;

	while ((next = gelf_getnote(notes, next, &note, &name, &body)))
		if (note.n_type == NOTE_METADATA && note.n_namesz == sizeof(vendor) &&
		    memcmp(bytes + name, vendor, sizeof(vendor)) == 0 &&
		    !read_metadata(image, bytes + body, note.n_descsz, err))
			return false;
	return true;
}

bool omr_amdgpu_read(struct omr_gpu_image *image, struct omr_error *err)
{
	struct omr_elf_section section = {0};

	if (image->format_version < OLDEST_FORMAT || image->format_version > NEWEST_FORMAT)
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"the image is an AMD code object v%u, and only v%d to v%d are known; build the program with -mcode-object-version=5",
			image->format_version, OLDEST_FORMAT, NEWEST_FORMAT);
	while (omr_elf_next_section(image->elf, &section))
		if (section.header.sh_type == SHT_NOTE && section.data &&
		    !read_notes(image, section.data, err))
			return false;
	return true;
}
