// The asynchronous copies and fill are tasks that keep to their dependence objects.
// threaded: yes
#include <assert.h>
#include <omp.h>
#include <string.h>

int main(void)
{
	int device = omp_get_default_device(), host = omp_get_initial_device(), errors = 0;
	char *memory = omp_target_alloc(6, device), text[] = "......", column[] = "...";
	const size_t grid[] = {3, 2}, strip[] = {3, 1}, origin[] = {0, 0}, right[] = {0, 1};
	omp_depend_t in_turn;

#pragma omp depobj(in_turn) depend(inout : text)
#pragma omp task shared(text) depend(inout : text)
	strcpy(text, "abcdef");
	errors |= omp_target_memcpy_async(memory, text, 6, 0, 0, device, host, 1, &in_turn);
	omp_target_memset_async(memory + 2, '-', 2, device, 1, &in_turn);
#pragma omp target is_device_ptr(memory) nowait depend(inout : text)
	memory[5] = 'F';
	errors |= omp_target_memcpy_rect_async(column, memory, 1, 2, strip, origin, right, strip,
					       grid, host, device, 1, &in_turn);
#pragma omp taskwait
	assert(!errors && strcmp(column, "b-F") == 0);
	return 0;
}
