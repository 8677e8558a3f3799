#include "client/runtime/abi/binary_descriptor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "client/runtime/abi/dynamic_loader.h"

enum {
	ENTRY_VERSION = 1,
	OPENMP = 1,
};

/* Detects the entries' layout. A short entry starts with an address, or with NULL and a name. */
static bool has_long_entries(const struct omr_abi_binary *descriptor)
{
	size_t size = (size_t)(descriptor->entries_end - descriptor->entries);
	struct omr_abi_entry first;

	if (size == 0 || size % sizeof(first))
		return false;
	memcpy(&first, descriptor->entries, sizeof(first));
	return first.zero == 0 && first.version == ENTRY_VERSION && first.language <= 0xf &&
	       first.flags <= 0xff;
}

static struct omr_abi_entry read_entry(const char *at, bool is_long)
{
	struct omr_abi_short_entry old;
	struct omr_abi_entry entry;

	if (is_long)
		return *(struct omr_abi_entry *)memcpy(&entry, at, sizeof(entry));
	memcpy(&old, at, sizeof(old));
	return (struct omr_abi_entry){.language = OPENMP,
				      .flags = old.flags,
				      .address = old.address,
				      .name = old.name,
				      .size = old.size,
				      .data = old.data};
}

static Omr__Symbol__Kind kind_of(const struct omr_abi_entry *entry)
{
	if (entry->flags & OMR_ABI_VIRTUAL_TABLE)
		return OMR__SYMBOL__KIND__VIRTUAL_TABLE;
	if (entry->size && (entry->flags & OMR_ABI_INDIRECT))
		return OMR__SYMBOL__KIND__INDIRECT_FUNCTION;
	if (entry->size)
		return OMR__SYMBOL__KIND__VARIABLE;
	if (entry->flags & OMR_ABI_CONSTRUCTOR)
		return OMR__SYMBOL__KIND__CONSTRUCTOR;
	return entry->flags & OMR_ABI_DESTRUCTOR ? OMR__SYMBOL__KIND__DESTRUCTOR
						 : OMR__SYMBOL__KIND__KERNEL;
}

static bool add_entry(struct omr_binary *binary, const struct omr_abi_entry *entry,
		      struct omr_error *err)
{
	Omr__Symbol symbol = OMR__SYMBOL__INIT;
	struct omr_kernel_key kernel = {.binary = binary,
					.symbol = (uint32_t)binary->symbols.count};

	if (entry->language != OPENMP)
		return true;
	if (entry->flags & OMR_ABI_REQUIRES) {
		binary->requires_shared_memory |=
			(entry->data & OMR_ABI_REQUIRES_SHARED_MEMORY) != 0;
		return true;
	}
	if (!entry->address)
		return true;
	symbol.kind = kind_of(entry);
	symbol.name = (char *)entry->name;
	symbol.host_address = (uintptr_t)entry->address;
	symbol.size = entry->size;
	kernel.key = OMR_RANGE_KEY(symbol.host_address);
	return omr_array_push(&binary->symbols, symbol, err) &&
	       (symbol.kind != OMR__SYMBOL__KIND__KERNEL ||
		omr_array_push(&binary->kernels, kernel, err));
}

static bool read_descriptor(struct omr_binary *binary, struct omr_error *err)
{
	const struct omr_abi_binary *descriptor = binary->descriptor;
	bool is_long = has_long_entries(descriptor);
	size_t step = is_long ? sizeof(struct omr_abi_entry) : sizeof(struct omr_abi_short_entry);

	for (int32_t i = 0; i < descriptor->image_count; i++) {
		const struct omr_abi_image *image = &descriptor->images[i];
		struct omr_image_identity identity;

		omr_image_identify(image->begin, (size_t)(image->end - image->begin), &identity);
		if (!omr_array_push(&binary->images, identity, err))
			return false;
	}
	for (const char *at = descriptor->entries; at < descriptor->entries_end; at += step) {
		struct omr_abi_entry entry = read_entry(at, is_long);

		if (!add_entry(binary, &entry, err))
			return false;
	}
	for (size_t i = 0; i < binary->symbols.count; i++)
		if (!omr_array_push(&binary->symbol_pointers, &binary->symbols.at[i], err))
			return false;
	return true;
}

static const char *path_of(const struct omr_abi_binary *descriptor)
{
	struct omr_loaded_object object;

	return omr_loader_object_at(descriptor, &object) && object.path[0]
		       ? object.path
		       : program_invocation_name;
}

bool omr_binary_read(const struct omr_abi_binary *descriptor, struct omr_binary **out,
		     struct omr_error *err)
{
	struct omr_binary *binary = calloc(1, sizeof(*binary));

	if (!binary)
		return omr_fail_memory(err);
	binary->descriptor = descriptor;
	binary->path = strdup(path_of(descriptor));
	if ((binary->path || omr_fail_memory(err)) && read_descriptor(binary, err)) {
		*out = binary;
		return true;
	}
	omr_binary_free(binary);
	return false;
}

void omr_binary_free(struct omr_binary *binary)
{
	free(binary->path);
	free(binary->images.at);
	free(binary->symbols.at);
	free(binary->symbol_pointers.at);
	free(binary->kernels.at);
	free(binary);
}

const struct omr_image_identity *omr_binary_image_for(const struct omr_binary *binary,
						      const char *architecture)
{
	const struct omr_image_identity *best = NULL;
	unsigned best_fit = 0;

	for (size_t i = 0; i < binary->images.count; i++) {
		unsigned fit = omr_image_fit(&binary->images.at[i], architecture);

		if (fit > best_fit) {
			best = &binary->images.at[i];
			best_fit = fit;
		}
	}
	return best;
}
