// A kernel that calls the device code of scaling.c.
#pragma omp begin declare target
int scale(int value);
#pragma omp end declare target
void set_device_factor(int value);

int main(void)
{
	int value = 2;

	set_device_factor(10);
#pragma omp target map(tofrom : value)
	value = scale(value);
	return value != 20;
}
