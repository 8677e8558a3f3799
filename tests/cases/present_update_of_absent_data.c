// `update from` with `present` of something that was never mapped ends the program.
// expect: abort
// stderr: 'present' motion modifier
int main(void)
{
	int value = 5;

#pragma omp target update from(present : value)
	return 0;
}
