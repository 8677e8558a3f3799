// Programs whose server or network the test interrupts, overloads or kills.
#include "tests/e2e/programs/scenario.h"

#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	WORDS = 32 << 10,
	LAUNCHES = 40
};

static uint64_t state[WORDS], input[WORDS];

#pragma omp begin declare target
static uint64_t mix(uint64_t value)
{
	value = (value ^ value >> 31) * 0x9e3779b97f4a7c15U;
	return value ^ value >> 29;
}

static void stir(uint64_t *words, const uint64_t *more, uint64_t step)
{
	for (size_t i = 0; i < WORDS; i++)
		words[i] = mix(words[i] + more[i] + step);
}
#pragma omp end declare target

static void upload(uint64_t step)
{
	// The first quarter stays the same, for the cache to find.
	for (size_t i = 0; i < WORDS; i++)
		input[i] = mix(i + (i < WORDS / 4 ? 1 : step << 32));
#pragma omp target update to(input)
}

static void launch_one(uint64_t noise)
{
#pragma omp target
	stir(state, input, noise);
}

static void launch(uint64_t step)
{
	for (uint64_t i = 0; i < LAUNCHES; i++)
		launch_one(mix(step * LAUNCHES + i));
}

static uint64_t download(void)
{
	uint64_t sum = 0;

#pragma omp target update from(state)
	for (size_t i = 0; i < WORDS; i++)
		sum = mix(sum + state[i]);
	return sum;
}

// Waits for the device, and shows that kernels' output is neither lost nor repeated.
static void report(uint64_t step, uint64_t downloaded)
{
#pragma omp target
	printf("step %ju: %jx on the device, %jx downloaded\n", (uintmax_t)step,
	       (uintmax_t)state[step % WORDS], (uintmax_t)downloaded);
	fflush(stdout);
}

// Takes a step for each letter of its input. A request that ran twice, or not at all, changes
// every later line.
void steps(void)
{
	uint64_t step = 0;

#pragma omp target enter data map(to : state, input)
	report(step, 0);
	for (int letter; (letter = getchar()) != EOF;) {
		step++;
		if (letter == 'u')
			upload(step);
		if (letter == 'l')
			launch(step);
		report(step, letter == 'd' ? download() : 0);
	}
}

void works_for_ever(void)
{
#pragma omp target enter data map(to : state, input)
	report(0, 0);
	for (uint64_t step = 1;; step++) {
		upload(step);
		launch(step);
		download();
	}
}

void kernel_sleeps(void)
{
	unsigned seconds = (unsigned)strtoul(argument, NULL, 10), left = 1;

#pragma omp target map(from : left)
	left = sleep(seconds);
	assert(left == 0);
}

#pragma omp begin declare target
static void spin(void)
{
	usleep(10000);
	puts("spinning");
	fflush(NULL);
	sleep(90); // longer than any test waits
	abort();
}
#pragma omp end declare target

void kernel_spins(void)
{
#pragma omp target
	spin();
}

void kernel_crashes(void)
{
#pragma omp target
	__builtin_trap();
}

void uploads_a_lot(void)
{
	size_t words = 8 << 20;
	uint64_t *noise = malloc(words * sizeof(*noise));

	for (size_t i = 0; i < words; i++)
		noise[i] = mix(i);
	report(0, 0);
#pragma omp target enter data map(to : noise[0 : words])
	pause();
	free(noise);
}
