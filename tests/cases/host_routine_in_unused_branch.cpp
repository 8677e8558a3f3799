// A class is declared for the device as a whole. Its host-only members name device memory routines,
// which no kernel ever calls; the kernels that use the other members must still run.
// gpu: a GPU's linker drops the unused members
#include <cassert>
#include <omp.h>
#pragma omp begin declare target
struct Buffer {
	double *at;
	void reserve(int n);
	void drop();
	double &operator[](int i) const
	{
		return at[i];
	}
};
void Buffer::reserve(int n)
{
	at = static_cast<double *>(omp_target_alloc(n * sizeof *at, 0));
}
void Buffer::drop()
{
	omp_target_free(at, 0);
}
#pragma omp end declare target
int main()
{
	Buffer buffer;
	double sum = 0;
	buffer.reserve(10);
#pragma omp target device(0) map(to : buffer) map(tofrom : sum)
	{
		for (int i = 0; i < 10; i++)
			buffer[i] = omp_is_initial_device() ? -1 : i;
		for (int i = 0; i < 10; i++)
			sum += buffer[i];
	}
	buffer.drop();
	assert(sum == 45);
}
