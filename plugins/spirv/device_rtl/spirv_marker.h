/* spirv.cfg puts this into every file, to show the server that the file was built with it. */
#pragma omp begin declare target device_type(nohost)
__attribute__((weak)) void __omp_remote_flags(void) __asm__("__omp_remote_flags");

void __omp_remote_flags(void)
{
}
#pragma omp end declare target
