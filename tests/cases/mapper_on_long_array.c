// An array with more mapper components than a 16-bit parent index can count arrives whole, and
// `exit data` leaves nothing of it behind.
// stock: fails
#include <assert.h>
#include <omp.h>

enum {
	COUNT = 25000
};

struct box {
	int tag;
	int *content;
};

#pragma omp declare mapper(struct box b) map(b, b.content[0 : 1])

static struct box boxes[COUNT];
static int contents[COUNT];

int main(void)
{
	int device = omp_get_default_device();

	for (int i = 0; i < COUNT; i++)
		boxes[i] = (struct box){i, &contents[i]};
#pragma omp target enter data map(to : boxes[0 : COUNT])
#pragma omp target map(alloc : boxes[0 : COUNT])
	for (int i = 0; i < COUNT; i++)
		*boxes[i].content = 2 * boxes[i].tag;
#pragma omp target exit data map(from : boxes[0 : COUNT])

	for (int i = 0; i < COUNT; i++) {
		assert(boxes[i].content == &contents[i] && contents[i] == 2 * i);
		assert(!omp_target_is_present(&contents[i], device));
	}
	assert(!omp_target_is_present(boxes, device));
	return 0;
}
