#include "client/reporter/kernel_table.h"

#include <search.h>
#include <string.h>

static int compare_names(const void *left, const void *right)
{
	const struct omr_kernel_row *a = left, *b = right;

	return strcmp(a->name.text, b->name.text);
}

bool omr_kernel_table_add(struct omr_kernel_table *table, const struct omr_kernel_row *launch,
			  struct omr_error *err)
{
	struct omr_kernel_row **known = tfind(launch, &table->index, compare_names);
	struct omr_kernel_row *row = known ? *known : malloc(sizeof(*row));

	if (!row)
		return omr_fail_memory(err);
	if (!known)
		*row = (struct omr_kernel_row){launch->name, .location = launch->location};
	if (!known && !tsearch(row, &table->index, compare_names)) {
		free(row);
		return omr_fail_memory(err);
	}
	row->launches += launch->launches;
	row->time += launch->time;
	if (launch->teams && launch->time >= row->longest) {
		row->longest = launch->time;
		row->teams = launch->teams;
		row->threads = launch->threads;
	}
	return known || omr_array_push(&table->rows, row, err);
}

static int compare_times(const void *left, const void *right)
{
	const struct omr_kernel_row *const *a = left, *const *b = right;

	return ((*a)->time < (*b)->time) - ((*a)->time > (*b)->time);
}

void omr_kernel_table_sort(struct omr_kernel_table *table)
{
	omr_array_sort(&table->rows, compare_times);
}
