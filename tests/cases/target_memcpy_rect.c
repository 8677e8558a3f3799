// A block of a 3-D array goes to the device, moves there, and comes back to another place.
#include <assert.h>
#include <omp.h>

enum {
	N = 4
};

int main(void)
{
	int device = omp_get_default_device(), host = omp_get_initial_device(), errors = 0;
	int source[N][N][N], result[N][N][N] = {0};
	const size_t cube[] = {N, N, N}, block[] = {2, 2, 3}, origin[] = {0, 0, 0};
	const size_t from[] = {1, 2, 0}, to[] = {2, 0, 1};
	int *packed = omp_target_alloc(sizeof(source), device);
	int *spread = omp_target_alloc(sizeof(source), device);

	assert(omp_target_memcpy_rect(0, 0, 0, 0, 0, 0, 0, 0, 0, device, host) >= 3);
	for (int i = 0; i < N * N * N; i++)
		source[i / N / N][i / N % N][i % N] = i + 1;
	errors |= omp_target_memcpy_rect(packed, source, sizeof(int), 3, block, origin, from, block,
					 cube, device, host);
	errors |= omp_target_memcpy_rect(spread, packed, sizeof(int), 3, block, from, origin, cube,
					 block, device, device);
	errors |= omp_target_memcpy_rect(result, spread, sizeof(int), 3, block, to, from, cube,
					 cube, host, device);
	assert(!errors);

	for (int i = 0; i < N * N * N; i++) {
		int x = i / N / N, y = i / N % N, z = i % N, inside = x >= 2 && y < 2 && z >= 1;

		assert(result[x][y][z] == (inside ? source[x - 1][y + 2][z - 1] : 0));
	}
	return 0;
}
