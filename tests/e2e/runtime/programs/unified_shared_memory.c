// Its kernel reads host memory that no clause maps.
#pragma omp requires unified_shared_memory

int main(void)
{
	int failed = 1, *pointer = &failed;

#pragma omp target
	*pointer = 0;
	return failed;
}
