/*
 * omp-remote-symbolizer ADDRESS: describes an address in the ELF file that is its standard input.
 * It prints "LOCATION<tab>FUNCTION" for the code there, and for each call that it was inlined at.
 * The library runs it, so that libdw stays out of the user's program.
 */
#include <stdio.h>
#include <stdlib.h>

#include "client/symbolizer/debug_info.h"
#include "core/util/array.h"

int main(int argc, char **argv)
{
	struct omr_source_frame frames[8];
	struct omr_debug_info info;
	size_t count = 0;

	if (argc != 2)
		return 2;
	if (omr_debug_info_open(&info, "/proc/self/fd/0"))
		count = omr_debug_info_find(&info, strtoull(argv[1], NULL, 0), frames,
					    OMR_LENGTH(frames));
	for (size_t i = 0; i < count; i++)
		printf("%s\t%s\n", frames[i].location.text, frames[i].function.text);
	omr_debug_info_close(&info);
	return !count;
}
