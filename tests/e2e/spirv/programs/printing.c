// Prints the same on the host and on the device.
#include <stdio.h>

static void print(int choice, long long big, size_t size, double real, const char *text)
{
	printf("plain\n");
	printf("%d %5u %-4x| %c 100%%\n", -choice, 7U, 255, 'z');
	printf("%lld %zu %lx\n", big, size, (long)big);
	printf("%f %.3e %lf %g\n", real, real, real, (float)real);
	printf("%s and %s\n", "a literal", text);
	printf(choice > 1 ? "many: %zu\n" : "one: %zu\n", size);
	if (choice == 2)
		printf("two %d\n", choice);
	else
		printf("not two %d\n", choice);
}

int main(int argc, char **argv)
{
	char text[] = "a mapped text";
	long long big = -(1LL << 40);
	size_t size = (size_t)1 << 35;
	double real = 1234.5625;

	(void)argv;
	for (int choice = 1; choice <= 2; choice++) {
		printf("host before %d\n", choice);
#pragma omp target if (argc == 1)
		print(choice, big, size, real, text);
	}
	printf("host after\n");
}
