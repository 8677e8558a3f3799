/* A bare kernel in three dimensions, which takes clang 20 or later. */

int main(void)
{
	long cell = 5;

#if __clang_major__ >= 20
#pragma omp target teams ompx_bare num_teams(5, 6, 7) thread_limit(2, 3, 4) map(cell)
#endif
	cell = 1;
	return cell == 0;
}
