// With only the middle of an array mapped, zero-length and smaller sections
// resolve into it, copy nothing and leave its reference count as it was.
#include <assert.h>
#include <omp.h>

int main(void)
{
	int dev = omp_get_default_device(), a[100], on_host = 1, none = 0;
	for (int i = 0; i < 100; i++)
		a[i] = i;
	int *inner = &a[50], *outside = &a[90], *null = 0;

#pragma omp target enter data map(to : a[40 : 20])
	a[50] = a[55] = -1;
	assert(omp_target_is_present(&a[40], dev));
	assert(omp_target_is_present(&a[59], dev));
	assert(!omp_target_is_present(&a[39], dev));
	assert(!omp_target_is_present(&a[60], dev));

	int null_kept = 0;
#pragma omp target map(tofrom : inner[0 : none], null[0 : none]) map(from : on_host, null_kept)
	{
		on_host = omp_is_initial_device();
		null_kept = null == 0;
		inner[0] += inner[-10] + inner[9];
	}
	assert(!on_host);
	assert(null_kept);

#pragma omp target map(tofrom : a[54 : 3])
	a[55] += 1000;
	assert(a[50] == -1 && a[55] == -1);

#pragma omp target enter data map(to : outside[0 : none])
	assert(!omp_target_is_present(outside, dev));

#pragma omp target exit data map(from : a[40 : 20])
	assert(a[50] == 149 && a[55] == 1055);
	assert(!omp_target_is_present(inner, dev));
	return 0;
}
