// Calls a virtual function in a kernel, through an object that holds the host's table.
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
	Triangle triangle;
	int corners = 0;

// NOLINTNEXTLINE(clang-diagnostic-openmp-mapping): mapping it is what registers the table
#pragma omp target map(to : triangle) map(from : corners)
	{
		Shape *volatile shape = &triangle;

		corners = shape->corners();
	}
	return corners != 3;
}
