/* Adds up the launches of each kernel, over all devices. */
#ifndef OMR_CLIENT_REPORTER_KERNEL_TABLE_H
#define OMR_CLIENT_REPORTER_KERNEL_TABLE_H

#include "core/util/array.h"
#include "core/util/source_location.h"

struct omr_kernel_row {
	struct omr_short_string name, location;
	uint64_t launches, time;
	uint64_t longest, teams, threads; /* of the longest launch whose size is known */
};

/* A zeroed table is empty. It is kept until the reporter exits. */
struct omr_kernel_table {
	OMR_ARRAY(struct omr_kernel_row *) rows;
	void *index; /* a tsearch() tree of `rows` */
};

/* Adds a row's figures to the row of that name. Its `teams` is 0 if its size is not known. */
bool omr_kernel_table_add(struct omr_kernel_table *table, const struct omr_kernel_row *launch,
			  struct omr_error *err);
/* Sorts the rows, longest total time first. */
void omr_kernel_table_sort(struct omr_kernel_table *table);

#endif
