#include "check.h"

enum {
	N = 100003
};

static float x[N], y[N];

int main(void)
{
	float a = 2;
	int on_host = 1;

	for (int i = 0; i < N; i++)
		x[i] = (float)i, y[i] = 1;
#pragma omp target teams distribute parallel for map(to : x) map(tofrom : y, on_host)
	for (int i = 0; i < N; i++) {
		y[i] += a * x[i];
		if (i == 0)
			on_host = omp_is_initial_device();
	}
	CHECK(!on_host);
	for (int i = 0; i < N; i++)
		CHECK(y[i] == 2 * (float)i + 1);
	puts("correct");
}
