/* Has the symbol with which amdclang gives a kernel's true mode. The test renames it. */
#ifdef __AMDGPU__
#pragma omp begin declare target
__attribute__((used, retain)) const char PLACEHOLDER = MODE;
#pragma omp end declare target
#endif

int main(void)
{
	static long cell[2];

#pragma omp target teams distribute parallel for map(cell)
	for (long i = 0; i < 1000; i++)
		cell[i & 1] = i;
}
