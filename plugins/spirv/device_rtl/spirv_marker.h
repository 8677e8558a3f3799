/* Defines a function that shows the server a file was built with spirv.cfg, which includes this. */
#pragma omp begin declare target device_type(nohost)
__attribute__((weak)) void __omp_remote_flags(void) __asm__("__omp_remote_flags");

void __omp_remote_flags(void)
{
}
#pragma omp end declare target
