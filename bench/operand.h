/* The command lines of the instruments, which only scripts write. */
#ifndef OMR_BENCH_OPERAND_H
#define OMR_BENCH_OPERAND_H

#include <err.h>
#include <inttypes.h>

#include "core/util/units.h"

static inline uint64_t number_operand(const char *text, uint64_t least, uint64_t most)
{
	uint64_t value;

	if (!omr_parse_number(text, most, &value) || value < least)
		errx(2, "'%s' is not a number from %" PRIu64 " to %" PRIu64, text, least, most);
	return value;
}

#endif
