// expect: abort
// stderr: kernel_crash_names_its_line.c:9
// gpu: a GPU does not report the faulting instruction
// stock: fails
// A crash names the faulting line, and not only that of the directive.
#pragma omp declare target
__attribute__((noinline)) double first(double **rows, int i)
{
	return rows[i][0]; // NOLINT(clang-analyzer-core.NullDereference)
}
#pragma omp end declare target

int main(void)
{
	double *rows[8] = {0}, out;
#pragma omp target map(to : rows) map(from : out)
	out = first(rows, 3);
	return out > 0;
}
