/* Device variables whose constructors and destructors have priorities. */

struct Tracked {
	volatile long value;

	explicit Tracked(long start) : value(start)
	{
	}

	~Tracked()
	{
		value = 0;
	}
};

#pragma omp declare target
Tracked last(3);
__attribute__((init_priority(2000))) Tracked second(2);
__attribute__((init_priority(300))) Tracked first(1);
#pragma omp end declare target

int main()
{
	long total = 5;

#pragma omp target map(total)
	total = first.value + second.value + last.value;
}
