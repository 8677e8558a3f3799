// `target exit data` is a region of its own, so its `present` is checked.
// expect: abort
// stderr: 'present' map type modifier
int main(void)
{
	double field[8] = {0};
#pragma omp target enter data map(to : field)
#pragma omp target exit data map(present, release : field)
#pragma omp target exit data map(present, release : field)
	return 0;
}
