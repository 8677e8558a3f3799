// `present` holds for a variable that has a mapper, though the compiler drops it from the parts.
// expect: abort
// stderr: 'present' map type modifier
// stock: fails
struct box {
	int *content;
};

#pragma omp declare mapper(struct box b) map(b, b.content[0 : 1])

int main(void)
{
	int content = 0;
	struct box box = {&content};

#pragma omp target map(present, to : box)
	*box.content = 1;
	return 0;
}
