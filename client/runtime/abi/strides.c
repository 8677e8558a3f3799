/*
 * Expands strided sections in `target update`. clang passes too little to find the elements, so the
 * rest comes from the clause's text. If that is not enough either, the update fails.
 */
#include <string.h>

#include "client/runtime/abi/map_args.h"
#include "client/runtime/abi/section_parser.h"
#include "core/util/clang_versions.h"

struct strided {
	struct omr_section section;
	const struct omr_abi_dimension *dimensions;
	struct omr_subarray subarray;
	omr_find_clangs *find_clangs;
	struct omr_error *err;
};

static bool fail_section(const struct omr_section *section, const char *cause, const char *remedy,
			 struct omr_error *err)
{
	return omr_fail(err, OMR_ERR_UNSUPPORTED,
			"clang does not fully describe the strided section '%.*s', because %s. %s.",
			omr_excerpt_width(section->text), section->text.begin, cause, remedy);
}

/* Up to clang 22 an element is one of its size. From 23 it is so many single bytes. */
static bool is_element(const struct omr_abi_dimension *dimension)
{
	return dimension->first == 0 && omr_min(dimension->count, dimension->stride) == 1;
}

/* Takes the rank from the text. The item's size is the rank too, unless a length is computed. */
static bool find_rank(struct strided *strided)
{
	size_t rank = strided->subarray.rank = strided->section.rank;

	return (rank && rank < OMR_MAX_RANK && is_element(&strided->dimensions[rank])) ||
	       fail_section(&strided->section, "it is in a form that omp-remote does not know",
			    "Build with " OMR_SUPPORTED_CLANGS, strided->err);
}

/* Fails for a step without a length, which clang rounds down: [1::2] of 8 gives 3, not 4. */
static bool check_lengths(const struct strided *strided)
{
	for (size_t i = 0; i < strided->section.rank; i++) {
		const struct omr_subscript *subscript = &strided->section.subscripts[i];
		uint64_t count = strided->dimensions[strided->section.rank - 1 - i].count;

		if (subscript->is_section
			    ? subscript->step != 1 && omr_excerpt_is_blank(subscript->count_text)
			    : count != 1)
			return fail_section(&strided->section,
					    "a dimension has a step but no length",
					    "Write the length", strided->err);
	}
	return true;
}

/* Finds whether starts are in bytes, as from clang 23. Single bytes do not show that. */
static bool find_unit(const struct strided *strided, bool *in_bytes)
{
	struct omr_clangs clangs;

	*in_bytes = strided->dimensions[strided->subarray.rank].count > 1;
	if (strided->subarray.element_size > 1)
		return true;
	clangs = strided->find_clangs();
	*in_bytes = clangs.oldest >= 23;
	return *in_bytes || (clangs.oldest && clangs.newest < 23) ||
	       fail_section(
		       &strided->section,
		       "it has single bytes, and the program does not show which clang built it",
		       "Update each row by itself", strided->err);
}

/*
 * Adds the offset of a dimension's first index. Before clang 23 that needs the step from the text,
 * since clang gives only the stride: the step times the size of one index.
 */
static bool add_offset(struct strided *strided, size_t i)
{
	const struct omr_abi_dimension *dimension = &strided->dimensions[i];
	size_t inward = strided->subarray.rank - 1 - i;
	uint64_t step = strided->section.subscripts[inward].step;
	bool in_bytes = true;

	if (dimension->first == 0)
		return true;
	if ((inward || strided->subarray.element_size > 1) && !find_unit(strided, &in_bytes))
		return false;
	if (in_bytes || inward == 0) {
		strided->subarray.first +=
			dimension->first * (in_bytes ? 1 : strided->subarray.element_size);
		return true;
	}
	if (step == 0 || step == OMR_SUBSCRIPT_UNKNOWN)
		return fail_section(&strided->section,
				    "an outer dimension has both a start and a computed step",
				    "Write the step as a number, or update each row by itself",
				    strided->err);
	strided->subarray.first += dimension->first * (dimension->stride / step);
	return true;
}

static bool locate_in_array(struct strided *strided, uint64_t origin)
{
	const struct omr_section *section = &strided->section;

	for (size_t i = section->rank; i < section->count; i++)
		if (section->subscripts[i].first != 0)
			return fail_section(section, "it leaves out a leading index",
					    "Write that index as a section, as in [i:1]",
					    strided->err);
	strided->subarray.first = origin;
	for (size_t i = 0; i < strided->subarray.rank; i++)
		if (!add_offset(strided, i))
			return false;
	return true;
}

/*
 * Finds a member's first element through its parent, which starts at the lowest member named. The
 * member's own base is that of its struct.
 */
static bool locate_in_struct(struct strided *strided, const struct omr_abi_maps *maps, int32_t i,
			     uint64_t parent)
{
	for (int32_t other = 0; other < maps->count; other++)
		if (other != i && (uint64_t)maps->types[other] >> OMR_ABI_MEMBER_SHIFT == parent)
			return fail_section(&strided->section,
					    "the directive names other members of its struct",
					    "Give it a directive of its own", strided->err);
	strided->subarray.first = (uintptr_t)maps->begins[parent - 1];
	return true;
}

/* Fails for a struct member before clang 22, which attaches the dimensions to the wrong item. */
static bool check_in_place(const struct strided *strided, const struct omr_abi_maps *maps)
{
	bool members = false;

	for (int32_t i = 0; i < maps->count; i++)
		members = members || (uint64_t)maps->types[i] >> OMR_ABI_MEMBER_SHIFT;
	return !members || strided->find_clangs().oldest >= 22 ||
	       fail_section(&strided->section, "the directive names a member of a struct",
			    "Update it through a pointer to the member, in a directive of its own",
			    strided->err);
}

bool omr_strides_to_spans(const struct omr_abi_maps *maps, int32_t i, uint64_t origin,
			  omr_find_clangs *find_clangs, omr_span_list *spans, struct omr_error *err)
{
	uint64_t parent = (uint64_t)maps->types[i] >> OMR_ABI_MEMBER_SHIFT;
	bool in_struct = parent && !(maps->types[i] & OMR_MAP_PTR_AND_OBJ);
	struct strided strided = {
		.dimensions = maps->begins[i], .find_clangs = find_clangs, .err = err};
	struct omr_subarray *subarray = &strided.subarray;

	if (!maps->names)
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"clang does not fully describe a strided section unless it records the clause's text. Build with -g or -gline-tables-only, as `omp-remote cflags` does.");
	omr_section_parse(maps->names[i], &strided.section);
	if (!check_in_place(&strided, maps) ||
	    (in_struct && !locate_in_struct(&strided, maps, i, parent)) || !find_rank(&strided) ||
	    !check_lengths(&strided))
		return false;
	subarray->element_size = strided.dimensions[subarray->rank].count *
				 strided.dimensions[subarray->rank].stride;
	for (size_t d = 0; d < subarray->rank; d++) {
		subarray->counts[d] = strided.dimensions[d].count;
		subarray->strides[d] = strided.dimensions[d].stride;
	}
	if (!in_struct && !locate_in_array(&strided, origin))
		return false;
	return omr_subarray_to_spans(subarray, omr_subarray_contiguous_rank(subarray), spans, err);
}

bool omr_strides_restore(struct omr_item *item, struct omr_error *err)
{
	const char *colon = item->name ? strchr(item->name, ':') : NULL;
	const struct omr_subscript *last;
	struct omr_section section;

	if (!colon || !strchr(colon + 1, ':') || item->host.size == 0)
		return true;
	omr_section_parse(item->name, &section);
	last = &section.subscripts[0];
	if (section.count == 0 || last->step == 1)
		return true;
	if (last->step == 0 || last->step == OMR_SUBSCRIPT_UNKNOWN || last->count == 0 ||
	    last->count == OMR_SUBSCRIPT_UNKNOWN || item->host.size % last->count)
		return fail_section(
			&section, "it drops the step of a lone dimension",
			"Write the length and the step as numbers, or update each element by itself",
			err);
	item->host.size /= last->count;
	item->host.repeats = last->count - 1;
	item->host.stride = item->host.size * last->step;
	return true;
}
