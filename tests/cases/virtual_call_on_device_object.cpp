// An object made on the device calls the device's virtual functions. clang 22 registers the
// class's table of them, which is no variable of the program's.
// flags: -fno-rtti -Wno-openmp-mapping
#include <cassert>

#pragma omp begin declare target
struct Shape {
	virtual int corners()
	{
		return 0;
	}
};

struct Triangle : Shape {
	int corners() override
	{
		return 3;
	}
};
#pragma omp end declare target

int main()
{
	Triangle unused_on_device;
	int corners = 0;

// NOLINTNEXTLINE(clang-diagnostic-openmp-mapping): mapping it is what registers the table
#pragma omp target map(to : unused_on_device) map(from : corners)
	{
		Triangle triangle;
		Shape *volatile shape = &triangle;

		corners = shape->corners();
	}
	assert(corners == 3);
	return 0;
}
