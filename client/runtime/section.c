#include "client/runtime/section.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static char next_symbol(const char **at)
{
	*at += strspn(*at, " ");
	return **at;
}

static uint64_t read_sum(const char **at);

static uint64_t read_factor(const char **at)
{
	uint64_t value = OMR_UNKNOWN;
	char *end;

	if (next_symbol(at) == '(') {
		++*at;
		value = read_sum(at);
		if (next_symbol(at) != ')')
			return OMR_UNKNOWN;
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
		return OMR_UNKNOWN;
	if (symbol == '+')
		return left + right;
	if (symbol == '-')
		return left >= right ? left - right : OMR_UNKNOWN;
	if (symbol == '*')
		return left * right;
	return right ? left / right : OMR_UNKNOWN;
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

static uint64_t evaluate(const char *begin, const char *end, uint64_t if_empty)
{
	uint64_t value;

	if (begin == end)
		return if_empty;
	value = read_sum(&begin);
	return begin == end ? value : OMR_UNKNOWN;
}

/* C++'s `::`, as against that of a section without a length, which a number follows. */
static bool is_scope(const char *at)
{
	return at[0] == ':' && at[1] == ':' && (isalpha((unsigned char)at[2]) || at[2] == '_');
}

/* Gives the colon or the bracket that ends this part of a subscript. */
static const char *end_of_part(const char *at, const char *close)
{
	for (int depth = 0, conditions = 0; at < close; at++) {
		depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
		if (is_scope(at))
			at++;
		else if (depth == 0 && *at == '?')
			conditions++;
		else if (depth == 0 && *at == ':' && conditions-- == 0)
			break;
	}
	return at;
}

static struct omr_subscript read_subscript(const char *open, const char *close)
{
	const char *first_end = end_of_part(open + 1, close), *count_end;
	struct omr_subscript subscript = {first_end < close, evaluate(open + 1, first_end, 0), 1,
					  1};

	if (!subscript.is_section)
		return subscript;
	count_end = end_of_part(first_end + 1, close);
	subscript.count = evaluate(first_end + 1, count_end, OMR_UNKNOWN);
	if (count_end < close)
		subscript.step = evaluate(count_end + 1, close, 1);
	return subscript;
}

void omr_section_read(const char *name, struct omr_section *section)
{
	const char *text = section->text.text, *end;

	section->text = omr_source_expression(name);
	section->count = section->rank = 0;
	for (end = text + strlen(text);
	     end > text && end[-1] == ']' && section->count < OMR_MAX_RANK;) {
		const char *close = --end;

		for (int depth = 1; depth && end > text;) {
			end--;
			depth += (*end == ']') - (*end == '[');
		}
		section->subscripts[section->count] = read_subscript(end, close);
		if (section->subscripts[section->count++].is_section)
			section->rank = section->count;
	}
}
