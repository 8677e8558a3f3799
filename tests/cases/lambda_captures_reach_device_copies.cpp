// A lambda's captured values arrive, and its captured references and pointers lead to device data.
#include <cassert>

template <typename Body> static void for_each_on_device(int count, Body body)
{
#pragma omp target teams distribute parallel for
	for (int i = 0; i < count; i++)
		body(i);
}

int main()
{
	int storage[4] = {1, 2, 3, 4}, *cells = storage, factor = 3, offset = 100;

#pragma omp target data map(tofrom : storage) map(to : offset)
	{
		offset = -1; // Seen only by a kernel that reads host memory.
		for_each_on_device(4,
				   [=, &offset](int i) { cells[i] = cells[i] * factor + offset; });
	}
	assert(storage[0] == 103 && storage[3] == 112);
	return 0;
}
