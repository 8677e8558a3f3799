// An explicit map cannot grow a range that is already on the device.
// expect: abort
// stderr: explicit extension not allowed
int main(void)
{
	int cells[32] = {0};

#pragma omp target enter data map(to : cells[0 : 4])
#pragma omp target enter data map(to : cells[0 : 32])
	return 0;
}
