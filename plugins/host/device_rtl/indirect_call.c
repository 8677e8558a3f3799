/*
 * clang 23 makes each virtual call ask the device runtime for the device's pointer, and links no
 * such runtime for a CPU. The host's pointers work in a worker as they are.
 */
void *__llvm_omp_indirect_call_lookup(void *pointer);

void *__llvm_omp_indirect_call_lookup(void *pointer)
{
	return pointer;
}
