#include "client/runtime/abi/section_parser.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

static char next_symbol(const char **at)
{
	*at += strspn(*at, SPACE);
	return **at;
}

static uint64_t read_sum(const char **at);

static uint64_t read_factor(const char **at)
{
	uint64_t value = OMR_SUBSCRIPT_UNKNOWN;
	char *end;

	if (next_symbol(at) == '(') {
		++*at;
		value = read_sum(at);
		if (next_symbol(at) != ')')
			return OMR_SUBSCRIPT_UNKNOWN;
		++*at;
	} else if (isdigit((unsigned char)**at)) {
		value = strtoull(*at, &end, 10);
		*at = end + strspn(end, "uUlL");
	}
	return value;
}

static uint64_t apply(uint64_t left, char symbol, uint64_t right)
{
	if (left > UINT32_MAX || right > UINT32_MAX)
		return OMR_SUBSCRIPT_UNKNOWN;
	if (symbol == '+')
		return left + right;
	if (symbol == '-')
		return left >= right ? left - right : OMR_SUBSCRIPT_UNKNOWN;
	if (symbol == '*')
		return left * right;
	return right ? left / right : OMR_SUBSCRIPT_UNKNOWN;
}

static uint64_t read_chain(const char **at, const char *symbols, uint64_t (*read)(const char **))
{
	uint64_t value = read(at);

	for (char symbol; (symbol = next_symbol(at)) && strchr(symbols, symbol);) {
		++*at;
		value = apply(value, symbol, read(at));
	}
	return value;
}

static uint64_t read_product(const char **at)
{
	return read_chain(at, "*/", read_factor);
}

static uint64_t read_sum(const char **at)
{
	return read_chain(at, "+-", read_product);
}

static void skip_space(struct omr_excerpt *excerpt)
{
	while (excerpt->begin < excerpt->end && strchr(SPACE, *excerpt->begin))
		excerpt->begin++;
}

bool omr_excerpt_is_blank(struct omr_excerpt excerpt)
{
	skip_space(&excerpt);
	return excerpt.begin == excerpt.end;
}

bool omr_excerpt_equals(struct omr_excerpt a, struct omr_excerpt b)
{
	for (;; a.begin++, b.begin++) {
		skip_space(&a);
		skip_space(&b);
		if (a.begin == a.end || b.begin == b.end || *a.begin != *b.begin)
			return a.begin == a.end && b.begin == b.end;
	}
}

static uint64_t evaluate(struct omr_excerpt text, uint64_t if_blank)
{
	uint64_t value;

	if (omr_excerpt_is_blank(text))
		return if_blank;
	value = read_sum(&text.begin);
	return text.begin == text.end ? value : OMR_SUBSCRIPT_UNKNOWN;
}

/* Returns true for C++'s `::`, which stands between names, unlike the `::` in `[1::k]`. */
static bool is_scope(const char *part, const char *at)
{
	const char *word = at;

	if (at[0] != ':' || at[1] != ':' || !(isalpha((unsigned char)at[2]) || at[2] == '_'))
		return false;
	if (at > part &&
	    (at[-1] == '>' ||
	     (at[-1] == ')' && memmem(part, (size_t)(at - part), "decltype", strlen("decltype")))))
		return true;
	while (word > part && (isalnum((unsigned char)word[-1]) || word[-1] == '_'))
		word--;
	return word < at && !isdigit((unsigned char)*word);
}

/* Returns the part of a subscript from `begin` to the next colon or the closing bracket. */
static struct omr_excerpt read_part(const char *begin, const char *close)
{
	const char *at = begin;

	for (int depth = 0, conditions = 0; at < close; at++) {
		depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
		if (is_scope(begin, at))
			at++;
		else if (depth == 0 && *at == '?')
			conditions++;
		else if (depth == 0 && *at == ':' && conditions-- == 0)
			break;
	}
	return (struct omr_excerpt){begin, at};
}

static struct omr_subscript read_subscript(const char *open, const char *close)
{
	struct omr_excerpt first = read_part(open + 1, close), count;
	struct omr_subscript subscript = {first.end < close, evaluate(first, 0), 1, 1,
					  .first_text = first};

	if (!subscript.is_section)
		return subscript;
	subscript.count_text = count = read_part(first.end + 1, close);
	subscript.count = evaluate(count, OMR_SUBSCRIPT_UNKNOWN);
	if (count.end < close)
		subscript.step = evaluate((struct omr_excerpt){count.end + 1, close}, 1);
	return subscript;
}

static void read_subscripts(struct omr_excerpt text, struct omr_section *section)
{
	const char *end = text.end;

	section->text = text;
	section->count = section->rank = 0;
	while (end > text.begin && end[-1] == ']' && section->count < OMR_MAX_RANK) {
		const char *close = --end;

		for (int depth = 1; depth && end > text.begin;) {
			end--;
			depth += (*end == ']') - (*end == '[');
		}
		section->subscripts[section->count] = read_subscript(end, close);
		if (section->subscripts[section->count++].is_section)
			section->rank = section->count;
		while (end > text.begin && strchr(SPACE, end[-1]))
			end--;
	}
	section->subscripts_begin = end;
}

void omr_section_parse(const char *name, struct omr_section *section)
{
	const char *text = name && name[0] == ';' ? name + 1 : "";

	read_subscripts((struct omr_excerpt){text, text + strcspn(text, ";")}, section);
}

void omr_section_parse_subscripts(const char *text, struct omr_section *section)
{
	const char *end = text;
	int depth = 0;

	for (const char *at = text; *at && (depth || strchr("[" SPACE, *at)); at++) {
		depth += (*at == '[') - (*at == ']');
		if (*at == ']' && depth == 0)
			end = at + 1;
	}
	read_subscripts((struct omr_excerpt){text, end}, section);
}
