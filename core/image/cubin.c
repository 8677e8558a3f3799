/*
 * Reads the kernels of an NVIDIA cubin, which describes them in attribute records.
 *
 * Records in ".nv.info.KERNEL" are about that kernel, and those in ".nv.info" name a symbol. Both
 * sections, and the kernel's shared memory, refer to a kernel by the index of its code section.
 */
#include <stdlib.h>
#include <string.h>

#include "core/image/gpu_internal.h"

enum {
	OLDEST_FORMAT = 7, /* up to CUDA 12 */
	NEWEST_FORMAT = 8,
	SECTION_INFO = SHT_LOPROC,
	SYMBOL_IS_KERNEL = 0x10, /* in st_other */
	FORMAT_SIZED = 4,	 /* the record's value is the size of a payload */
};

enum attribute {
	MAX_THREADS = 0x05,    /* x, y, z */
	STACK_SIZE = 0x12,     /* symbol, bytes along the deepest chain of calls */
	FRAME_SIZE = 0x11,     /* symbol, bytes */
	PARAMETER_SIZE = 0x19, /* in the value */
	REGISTERS = 0x2f,      /* symbol, count */
};

struct record {
	uint8_t format, attribute;
	uint16_t value;
	uint32_t payload[3]; /* the start of the payload, padded with zeros */
};

struct reader {
	struct omr_gpu_image *image;
	struct omr_elf_section symbols;
	size_t section_count;
	size_t *kernel_in; /* by section: the kernel's position plus 1, or 0 */
};

static struct omr_kernel_info *kernel_in(const struct reader *reader, size_t section)
{
	if (section >= reader->section_count || !reader->kernel_in[section])
		return NULL;
	return &reader->image->kernels.at[reader->kernel_in[section] - 1];
}

static bool is_kernel(const struct omr_elf_symbol *symbol)
{
	return GELF_ST_TYPE(symbol->entry.st_info) == STT_FUNC &&
	       (symbol->entry.st_other & SYMBOL_IS_KERNEL);
}

static bool list_kernels(struct reader *reader, const uint8_t *effects, struct omr_error *err)
{
	struct omr_gpu_image *image = reader->image;
	struct omr_kernel_info *kernel;
	struct omr_elf_symbol symbol;

	for (size_t i = 1; omr_elf_symbol_at(image->elf, &reader->symbols, i, &symbol); i++) {
		size_t section = symbol.entry.st_shndx;

		if (!is_kernel(&symbol))
			continue;
		if (section >= reader->section_count)
			return omr_fail_damaged(err, "symbols");
		if (!omr_gpu_image_add(image, symbol.name, strlen(symbol.name), &kernel, err))
			return false;
		kernel->may_print = effects[section] & OMR_EFFECT_PRINTS;
		kernel->uses_rpc = effects[section] & OMR_EFFECT_USES_RPC;
		reader->kernel_in[section] = image->kernels.count;
	}
	return true;
}

static bool take_record(const Elf_Data *data, size_t *offset, struct record *record)
{
	const size_t head = offsetof(struct record, payload);
	const char *at = (const char *)data->d_buf + *offset;
	size_t left = data->d_size - *offset, payload;

	if (left < head)
		return false;
	*record = (struct record){0};
	memcpy(record, at, head);
	payload = record->format == FORMAT_SIZED ? record->value : 0;
	if (left - head < payload)
		return false;
	memcpy(record->payload, at + head, omr_min(payload, sizeof(record->payload)));
	*offset += head + payload;
	return true;
}

static void apply_kernel_record(struct omr_kernel_info *kernel, const struct record *record)
{
	if (record->attribute == MAX_THREADS)
		kernel->max_threads = record->payload[0] * record->payload[1] * record->payload[2];
	else if (record->attribute == PARAMETER_SIZE)
		kernel->parameter_size = record->value;
}

static void apply_symbol_record(const struct reader *reader, const struct record *record)
{
	uint32_t value = record->payload[1];
	struct omr_kernel_info *kernel;
	struct omr_elf_symbol symbol;

	if (!omr_elf_symbol_at(reader->image->elf, &reader->symbols, record->payload[0], &symbol) ||
	    !is_kernel(&symbol) || !(kernel = kernel_in(reader, symbol.entry.st_shndx)))
		return;
	if (record->attribute == REGISTERS)
		kernel->registers = value;
	else if (record->attribute == STACK_SIZE && value == UINT32_MAX)
		kernel->dynamic_stack = true;
	else if (record->attribute == STACK_SIZE || record->attribute == FRAME_SIZE)
		kernel->scratch = (uint32_t)omr_max(kernel->scratch, value);
}

static bool read_section(const struct reader *reader, const struct omr_elf_section *section,
			 struct omr_error *err)
{
	static const char shared[] = ".nv.shared.";
	struct omr_kernel_info *kernel = kernel_in(reader, section->header.sh_info);
	struct record record;

	if (kernel && strncmp(section->name, shared, strlen(shared)) == 0)
		kernel->shared_memory = (uint32_t)omr_min(section->header.sh_size, UINT32_MAX);
	if (section->header.sh_type != SECTION_INFO || !section->data)
		return true;

	for (size_t offset = 0; offset < section->data->d_size;) {
		if (!take_record(section->data, &offset, &record))
			return omr_fail_damaged(err, "kernel attributes");
		if (kernel)
			apply_kernel_record(kernel, &record);
		else if (section->header.sh_info == 0)
			apply_symbol_record(reader, &record);
	}
	return true;
}

/* Returns 126 for CUDA 12.6, or 0 for the cubins of 12.8 and 12.9 that record no version. */
static uint32_t toolkit_version(const struct omr_gpu_image *image)
{
	struct {
		uint16_t format, architecture, toolkit;
	} info;
	struct omr_elf_section notes;
	size_t name, body;
	GElf_Ehdr header;
	GElf_Nhdr note;

	if (image->format_version == OLDEST_FORMAT)
		return gelf_getehdr(image->elf, &header) ? header.e_version : 0;
	if (!omr_elf_section_named(image->elf, ".note.nv.cuinfo", &notes) || !notes.data ||
	    !gelf_getnote(notes.data, 0, &note, &name, &body) || note.n_descsz < sizeof(info))
		return 0;
	memcpy(&info, (const char *)notes.data->d_buf + body, sizeof(info));
	return info.toolkit;
}

bool omr_cubin_read(struct omr_gpu_image *image, struct omr_error *err)
{
	struct reader reader = {.image = image};
	struct omr_elf_section section = {0};
	uint32_t toolkit = toolkit_version(image);
	uint8_t *effects;
	bool ok;

	if (image->format_version < OLDEST_FORMAT || image->format_version > NEWEST_FORMAT)
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"the cubin has ELF ABI version %u, and only %d and %d are known; build the program with CUDA 12 or 13",
			image->format_version, OLDEST_FORMAT, NEWEST_FORMAT);
	if (elf_getshdrnum(image->elf, &reader.section_count) ||
	    !omr_elf_section_of_type(image->elf, SHT_SYMTAB, &reader.symbols))
		return omr_fail_damaged(err, "symbols");
	if (!omr_cubin_find_effects(image->elf, &reader.symbols, &effects, err))
		return false;

	image->cuda_version = toolkit / 10 * 1000 + toolkit % 10 * 10;
	reader.kernel_in = calloc(reader.section_count, sizeof(*reader.kernel_in));
	ok = reader.kernel_in ? list_kernels(&reader, effects, err) : omr_fail_memory(err);
	while (ok && omr_elf_next_section(image->elf, &section))
		ok = read_section(&reader, &section, err);
	free(reader.kernel_in);
	free(effects);
	return ok;
}
