// LIBOMPTARGET_INFO=64 also names a use_device_addr item that has no copy on the device.
// (The rule is stock's and docs/reference.md's, not the specification's.)
// env: LIBOMPTARGET_INFO=64
// stderr: variable stray does not have a valid device counterpart
int main(void)
{
	int stray[4] = {0};
#pragma omp target data use_device_addr(stray)
	{
	}
	return 0;
}
