// Needs no header and no library, so that it can be built for any target.
int main(void)
{
	int failed = 1;

#pragma omp target map(from : failed)
	failed = 0;
	return failed;
}
