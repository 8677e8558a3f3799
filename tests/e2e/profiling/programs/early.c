// A library that offloads as it is loaded, which is before a preloaded one's constructors run.
__attribute__((constructor)) static void offload_early(void)
{
#pragma omp target
	{
	}
}
