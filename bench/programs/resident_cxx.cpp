// resident_cxx KERNELS: the same in C++. At -O0 its image keeps every call and unwinding path.
#include "bench.h"

#include <algorithm>
#include <vector>

template <typename Body> static void for_each_on_device(size_t *cells, size_t count, Body body)
{
#pragma omp target teams distribute parallel for map(tofrom : cells[0 : count])
	for (size_t i = 0; i < count; i++)
		cells[i] = body(cells[i], i);
}

int main(int argc, char **argv)
{
	std::vector<size_t> vector(256);
	size_t kernels = argument(argc, argv, 1), count = vector.size(), *cells = vector.data();

#pragma omp target data map(tofrom : cells[0 : count])
	for (size_t done = 0; done < kernels; done++)
		for_each_on_device(cells, count, [](size_t cell, size_t i) {
			return cell + std::max<size_t>(i, 1);
		});
	for (size_t i = 0; i < count; i++)
		assert(cells[i] == kernels * std::max<size_t>(i, 1));
	return 0;
}
