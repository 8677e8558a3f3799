// Does one of everything that LIBOMPTARGET_INFO reports on.
#include <stdint.h>

#include "tests/e2e/programs/scenario.h"

void __tgt_set_info_flag(uint32_t bits);
void ompx_dump_mapping_tables(void);

static int resident[10], passing[100];

static void use_both(void)
{
	int *unmapped = passing + 100, scale = 2;

#pragma omp target map(tofrom : resident, passing[0 : 25]) // line: kernel
	passing[0] = resident[0] * scale + !unmapped;
}

void everything(void)
{
#pragma omp target enter data map(to : resident)
	use_both();
#pragma omp target update from(resident)
#pragma omp target exit data map(release : resident)
}

void absent(void)
{
#pragma omp target enter data map(to : resident)
#pragma omp target update to(present : passing)
}

void switched_on_and_off(void)
{
#pragma omp target enter data map(to : resident)
	__tgt_set_info_flag(8);
	use_both();
	__tgt_set_info_flag(0);
#pragma omp target exit data map(release : resident)
}

void dumped(void)
{
#pragma omp target data map(to : resident)
#pragma omp target data map(ompx_hold, to : resident)
	ompx_dump_mapping_tables();
	ompx_dump_mapping_tables();
}
