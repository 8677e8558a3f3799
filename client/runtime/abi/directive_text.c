#include "client/runtime/abi/directive_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "client/runtime/abi/section_parser.h"
#include "client/runtime/abi/source_file.h"

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* Returns the name that the section's subscripts follow. It is empty if they follow none. */
static struct omr_excerpt array_of(const struct omr_section *section)
{
	const char *begin = section->subscripts_begin;

	while (begin > section->text.begin && is_name_character(begin[-1]))
		begin--;
	return (struct omr_excerpt){begin, section->subscripts_begin};
}

/* Returns the end of the next use of the name, or NULL. */
static const char *find_name(const char *line, const char *from, struct omr_excerpt name)
{
	size_t length = (size_t)(name.end - name.begin);

	for (const char *at = from; (at = memmem(at, strlen(at), name.begin, length)); at++)
		if ((at == line || !is_name_character(at[-1])) && !is_name_character(at[length]))
			return at + length;
	return NULL;
}

/* Reads the extents in a declaration such as `m[8][n]` or `m)[n]`, where a pointer's is empty. */
static void read_extents(const char *declaration, struct omr_section *extents)
{
	const char *at = declaration;
	bool pointer;

	while (is_name_character(*at) || *at == ' ')
		at++;
	pointer = *at == ')';
	omr_section_parse_subscripts(at + pointer, extents);
	if (pointer && extents->count < OMR_MAX_RANK)
		extents->subscripts[extents->count++] = (struct omr_subscript){0};
}

/* Returns subscript `index`, counting from the outermost, or NULL. */
static const struct omr_subscript *subscript_at(const struct omr_section *section, size_t index)
{
	return index < section->count ? &section->subscripts[section->count - 1 - index] : NULL;
}

static bool is_whole(const struct omr_subscript *subscript, const struct omr_subscript *extent)
{
	if (!subscript->is_section || subscript->first != 0 || subscript->step != 1)
		return false;
	return omr_excerpt_is_blank(subscript->count_text) ||
	       (extent && omr_excerpt_equals(subscript->count_text, extent->first_text));
}

/* Returns true if a subscript beyond the `given` outermost ones may leave some elements out. */
static bool has_partial_rows(const struct omr_section *written, size_t given, const char *name)
{
	struct omr_section extents = {0};
	bool partial = false;
	char *declaration;

	if (written->count <= given || !subscript_at(written, given - 1)->is_section ||
	    subscript_at(written, given - 1)->count == 1)
		return false;
	declaration = omr_source_file_read_declaration(name);
	if (declaration)
		read_extents(declaration, &extents);
	for (size_t i = given; i < written->count; i++)
		partial = partial || !is_whole(subscript_at(written, i), subscript_at(&extents, i));
	free(declaration);
	return partial;
}

/* Returns true for a section of several elements; only that can have lost later subscripts. */
static bool may_be_cut_short(const struct omr_section *given)
{
	return given->count && given->subscripts[0].is_section && given->subscripts[0].count != 1 &&
	       !omr_excerpt_is_blank(array_of(given));
}

/* Blanks out the clauses that name sections without moving them. */
static void drop_dependences(char *line)
{
	static const char clause[] = "depend";
	const struct omr_excerpt name = {clause, clause + strlen(clause)};

	for (char *at = line; (at = (char *)find_name(line, at, name));) {
		at += strspn(at, " \t");
		for (int depth = 0; *at && (depth || *at == '('); at++) {
			depth += (*at == '(') - (*at == ')');
			*at = ' ';
		}
	}
}

static bool check_item(const char *line, const char *name, struct omr_error *err)
{
	struct omr_section given, written;
	struct omr_excerpt array;

	omr_section_parse(name, &given);
	if (!may_be_cut_short(&given))
		return true;
	array = array_of(&given);
	for (const char *at = line; (at = find_name(line, at, array));) {
		omr_section_parse_subscripts(at, &written);
		if (has_partial_rows(&written, given.count, name))
			return omr_fail(
				err, OMR_ERR_UNSUPPORTED,
				"clang does not fully describe the section of '%.*s' in this update: it passes on only '%.*s', so whole rows would move. Write a single column as an index, as in m[0:8][k], and whole rows as in m[0:8][:]; otherwise update each row by itself, as in m[i][k:n].",
				omr_excerpt_width(array), array.begin,
				omr_excerpt_width(given.text), given.text.begin);
	}
	return true;
}

static bool is_worth_reading(const struct omr_abi_maps *maps)
{
	struct omr_section given;

	for (int32_t i = 0; i < maps->count; i++) {
		omr_section_parse(maps->names[i], &given);
		if (may_be_cut_short(&given))
			return true;
	}
	return false;
}

bool omr_directive_text_check_rows(const char *location, const struct omr_abi_maps *maps,
				   struct omr_error *err)
{
	bool ok = true;
	char *line = is_worth_reading(maps) ? omr_source_file_read_directive(location) : NULL;

	if (line)
		drop_dependences(line);
	for (int32_t i = 0; ok && line && i < maps->count; i++)
		ok = check_item(line, maps->names[i], err);
	free(line);
	return ok;
}
