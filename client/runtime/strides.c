/*
 * Strided sections in `target update`. clang describes one by less than it takes to find its first
 * element, so the rest comes from the clause's text. Where that fails, this says so.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "client/runtime/grid.h"
#include "client/runtime/items.h"
#include "core/source.h"
#include "core/text.h"

struct subscript {
	uint64_t step;	 /* 0 if it is not a number */
	bool plain_zero; /* an index, and that index is 0 */
};

struct section {
	struct omr_phrase text;			   /* empty without -g */
	struct subscript subscripts[OMR_MAX_RANK]; /* innermost first */
	size_t subscript_count;
	const struct omr_abi_dimension *dimensions;
	struct omr_grid grid;
};

static bool is_number(const char *begin, const char *end, uint64_t *value)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%.*s", (int)(end - begin), begin);
	return omr_parse_number(digits, UINT64_MAX, value);
}

/* Reads back from the `]` before `*end`, and leaves `*end` at its `[`. */
static struct subscript read_subscript(const char *text, const char **end)
{
	const char *close = *end - 1, *last_colon = NULL, *at = close;
	struct subscript subscript = {.step = 1};
	int depth = 1, colons = 0;
	uint64_t index;

	while (depth && at > text) {
		at--;
		depth += (*at == ']' || *at == ')') - (*at == '[' || *at == '(');
		if (depth == 1 && *at == ':' && colons++ == 0)
			last_colon = at;
	}
	*end = at;
	subscript.plain_zero = is_number(at + 1, close, &index) && index == 0;
	if (colons > 1 && last_colon + 1 < close &&
	    !is_number(last_colon + 1, close, &subscript.step))
		subscript.step = 0;
	return subscript;
}

static void read_subscripts(struct section *section)
{
	const char *text = section->text.text, *end = text + strlen(text);

	while (end > text && end[-1] == ']' && section->subscript_count < OMR_MAX_RANK)
		section->subscripts[section->subscript_count++] = read_subscript(text, &end);
}

static bool refuse(const struct section *section, const char *trouble, const char *remedy,
		   struct omr_error *err)
{
	return omr_fail(err, OMR_UNSUPPORTED,
			"clang does not say where the strided section '%s' starts, because %s. %s.",
			section->text.text, trouble, remedy);
}

static void warn_of_guess(void)
{
	static atomic_flag warned = ATOMIC_FLAG_INIT;

	if (!atomic_flag_test_and_set(&warned))
		omr_say("omp-remote: ",
			"a strided update starts past the first row, and is right only if its outer "
			"steps are 1. Build with -g, so that omp-remote can read them.");
}

/* A dimension's stride is its step times the size of one index, and only the product is given. */
static bool add_offset(struct section *section, size_t i, struct omr_error *err)
{
	const struct omr_abi_dimension *dimension = &section->dimensions[i];
	size_t inward = section->grid.rank - 1 - i;
	uint64_t step = 1;

	if (dimension->first == 0)
		return true;
	if (inward == 0) {
		section->grid.first += dimension->first * section->grid.element_size;
		return true;
	}
	if (inward >= section->subscript_count)
		warn_of_guess();
	else if (!(step = section->subscripts[inward].step))
		return refuse(section, "an outer dimension has both a start and a computed step",
			      "Write the step as a number, or update each row by itself", err);
	section->grid.first += dimension->first * (dimension->stride / step);
	return true;
}

static bool locate_in_array(struct section *section, uint64_t origin, struct omr_error *err)
{
	for (size_t i = section->grid.rank; i < section->subscript_count; i++)
		if (!section->subscripts[i].plain_zero)
			return refuse(section, "it leaves out a leading index",
				      "Write that index as a section, as in [i:1]", err);
	section->grid.first = origin;
	for (size_t i = 0; i < section->grid.rank; i++)
		if (!add_offset(section, i, err))
			return false;
	return true;
}

/* A member's base is that of its struct. Its parent starts at the lowest member that is named. */
static bool locate_in_struct(struct section *section, const struct omr_abi_maps *maps, int32_t i,
			     uint64_t parent, struct omr_error *err)
{
	for (int32_t other = 0; other < maps->count; other++)
		if (other != i && (uint64_t)maps->types[other] >> OMR_ABI_MEMBER_SHIFT == parent)
			return refuse(section, "the directive names other members of its struct",
				      "Give it a directive of its own", err);
	section->grid.first = (uintptr_t)maps->begins[parent - 1];
	return true;
}

bool omr_strides_unfold(const struct omr_abi_maps *maps, int32_t i, uint64_t origin,
			omr_span_list *spans, struct omr_error *err)
{
	uint64_t parent = (uint64_t)maps->types[i] >> OMR_ABI_MEMBER_SHIFT;
	struct section section = {omr_source_expression(maps->names ? maps->names[i] : NULL),
				  .dimensions = maps->begins[i]};
	struct omr_grid *grid = &section.grid;

	if (maps->sizes[i] < 1 || maps->sizes[i] > OMR_MAX_RANK)
		return refuse(&section, "its description is malformed",
			      "Give it a directive of its own", err);
	grid->rank = (size_t)maps->sizes[i] - 1;
	/* clang 23 gives the element as so many single bytes, and every start in bytes. */
	if (section.dimensions[grid->rank].count != 1)
		return omr_fail(err, OMR_UNSUPPORTED,
				"this strided update is in the form of clang 23 or later; rebuild "
				"with clang 15 to 22");
	grid->element_size = section.dimensions[grid->rank].stride;
	for (size_t d = 0; d < grid->rank; d++) {
		grid->counts[d] = section.dimensions[d].count;
		grid->strides[d] = section.dimensions[d].stride;
	}
	read_subscripts(&section);

	if (!(parent && !(maps->types[i] & OMR_MAP_PTR_AND_OBJ)
		      ? locate_in_struct(&section, maps, i, parent, err)
		      : locate_in_array(&section, origin, err)))
		return false;
	return omr_grid_unfold(grid, omr_grid_solid_rank(grid), spans, err);
}
