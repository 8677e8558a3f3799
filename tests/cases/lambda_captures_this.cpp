// A captured `this` leads to the object's device copy, although clang names only the closure's
// field and not the object.
// stock: fails
#include <cassert>

template <typename Body> static void on_device(Body body)
{
#pragma omp target
	body();
}

struct Counter {
	int count = 1;

	void add_on_device(int amount)
	{
#pragma omp target data map(tofrom : this[0 : 1])
		{
			count = -1; // Seen only by a kernel that reads host memory.
			on_device([this, amount] { count += amount; });
		}
	}
};

int main()
{
	Counter counter;

	counter.add_on_device(10);
	assert(counter.count == 11);
	return 0;
}
