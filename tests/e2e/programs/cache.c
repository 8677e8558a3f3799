// Transfers for the block cache. The argument is a size in bytes, and both ends check every byte.
#include "bench/programs/noise.h"
#include "tests/e2e/programs/scenario.h"

#include <omp.h>
#include <poll.h>
#include <string.h>

enum {
	BLOCK = 64 << 10,
	BLOCK_WORDS = BLOCK / 8
};

static size_t bytes(void)
{
	return strtoul(argument, NULL, 10);
}

static size_t word_count(void)
{
	return bytes() / sizeof(uint64_t);
}

// Moves nothing if the words are mapped already. `mask` says which bits of the noise they have.
static void check_on_device(int device, const uint64_t *words, uint64_t seed, size_t count,
			    uint64_t mask)
{
	size_t wrong = 0;

#pragma omp target device(device) map(to : words[0 : count]) map(tofrom : wrong)
	for (size_t i = 0; i < count; i++)
		wrong += words[i] != (noise(seed, i) & mask);
	assert(wrong == 0);
}

// Only the image crosses.
void idle(void)
{
	int ran = 0;

#pragma omp target map(from : ran)
	ran = 1;
	assert(ran);
}

// Leaves the data in the file `sent`, so that the test can look for it on the node.
void upload(void)
{
	size_t count = word_count();
	uint64_t *words = new_noise(1, count);
	FILE *copy = fopen("sent", "w");

	assert(copy && fwrite(words, bytes(), 1, copy) == 1 && fclose(copy) == 0);
	check_on_device(0, words, 1, count, UINT64_MAX);
	free(words);
}

void upload_around_pause(void)
{
	upload();
	pause_for_test();
	upload();
}

void upload_until_input_ends(void)
{
	for (int round = 1; poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0; round++) {
		upload();
		printf("round %d\n", round);
		fflush(stdout);
	}
}

// The second upload is of what the device itself made.
void send_back_download(void)
{
	size_t count = word_count();
	uint64_t *words = new_noise(1, count);

	advance_noise(words, 1, count);
	check_noise(words, 2, count);
	check_on_device(0, words, 2, count, UINT64_MAX);
	free(words);
}

// Both ends start with other bytes, so a block that was skipped by mistake shows.
static void exchange_masked(uint64_t mask)
{
	size_t count = word_count();
	uint64_t *words = malloc(bytes());

	assert(words);
#pragma omp target enter data map(alloc : words[0 : count])
#pragma omp target map(alloc : words[0 : count])
	memset(words, 0xff, count * sizeof(*words));
	for (size_t i = 0; i < count; i++)
		words[i] = noise(1, i) & mask;
#pragma omp target update to(words[0 : count])
	check_on_device(0, words, 1, count, mask);

#pragma omp target map(alloc : words[0 : count])
	for (size_t i = 0; i < count; i++)
		words[i] = noise(2, i) & mask;
	memset(words, 0xff, bytes());
#pragma omp target exit data map(from : words[0 : count])
	for (size_t i = 0; i < count; i++)
		assert(words[i] == (noise(2, i) & mask));
	free(words);
}

void exchange_zeros(void)
{
	exchange_masked(0);
}

// One byte in eight is noise, and no two blocks are alike.
void exchange_compressible(void)
{
	exchange_masked(0xff);
}

// The device changes one block and the host another. Those two must come down.
void download_two_changes(void)
{
	size_t count = word_count();
	uint64_t *words = new_noise(1, count);

#pragma omp target data map(tofrom : words[0 : count])
	{
#pragma omp target map(alloc : words[0 : count])
		words[BLOCK_WORDS]++;
		words[count - 1]++;
	}
	words[BLOCK_WORDS]--;
	check_noise(words, 1, count);
	free(words);
}

// Each thread flips its block between two states and downloads the whole array. A request that
// hashed the host's bytes while another thread's download was on its way would skip a stale block.
void threads_download_one_array(void)
{
	size_t count = word_count();
	uint64_t *words = new_noise(1, count);

#pragma omp target enter data map(to : words[0 : count])
#pragma omp parallel for num_threads(4)
	for (size_t block = 0; block < 4; block++) {
		size_t first = block * BLOCK_WORDS;

		for (uint64_t round = 1; round <= 10; round++) {
			uint64_t seed = 1 + round % 2;

#pragma omp target map(alloc : words[0 : count])
			for (size_t i = first; i < first + BLOCK_WORDS; i++)
				words[i] = noise(seed, i);
#pragma omp target update from(words[0 : count])
			for (size_t i = first; i < first + BLOCK_WORDS; i++)
				assert(words[i] == noise(seed, i));
		}
	}
	check_noise(words, 1, count);
#pragma omp target exit data map(release : words[0 : count])
	free(words);
}

// Any size, at an odd address: sent twice, then changed at both ends and fetched.
void exchange_odd_size(void)
{
	size_t size = bytes(), wrong = 0;
	unsigned char *whole = calloc(size + 2, 1), *data;

	assert(whole);
	for (size_t i = 0; i < size + 2; i++)
		whole[i] = (unsigned char)noise(size, i);
	data = whole + 1;
#pragma omp target map(to : data[0 : size]) map(tofrom : wrong)
	for (size_t i = 0; i < size; i++)
		wrong += data[i] != (unsigned char)noise(size, i + 1);
#pragma omp target map(tofrom : data[0 : size], wrong)
	for (size_t i = 0; i < size; i++) {
		wrong += data[i] != (unsigned char)noise(size, i + 1);
		data[i] ^= i == 0 || i == size - 1;
	}
	assert(wrong == 0);
	for (size_t i = 0; i < size + 2; i++)
		assert(whole[i] == ((unsigned char)noise(size, i) ^ (i == 1 || i == size)));
	free(whole);
}

// Four rows of the given size, with gaps between them on the host: up twice, then down.
void exchange_rows(void)
{
	size_t width = word_count(), pitch = width + 3, count = 4 * pitch, wrong = 0;
	const size_t packed[] = {4, width}, spread[] = {4, pitch}, origin[] = {0, 0};
	int host = omp_get_initial_device();
	uint64_t *words = new_noise(width, count), *rows = omp_target_alloc(4 * bytes(), 0);

	for (int round = 0; round < 2; round++) {
		assert(omp_target_memcpy_rect(rows, words, sizeof(*words), 2, packed, origin,
					      origin, packed, spread, 0, host) == 0);
#pragma omp target is_device_ptr(rows) map(tofrom : wrong)
		for (size_t i = 0; i < 4 * width; i++) {
			wrong += rows[i] != noise(width, i / width * pitch + i % width);
			rows[i] += round == 0 || i == 2 * width - 1;
		}
		assert(wrong == 0);
	}
	assert(omp_target_memcpy_rect(words, rows, sizeof(*words), 2, packed, origin, origin,
				      spread, packed, host, 0) == 0);
	words[pitch + width - 1]--;
	check_noise(words, width, count);
	omp_target_free(rows, 0);
	free(words);
}

void upload_to_two_devices(void)
{
	size_t count = word_count();
	uint64_t *words = new_noise(1, count);

	check_on_device(0, words, 1, count, UINT64_MAX);
	check_on_device(1, words, 1, count, UINT64_MAX);
	free(words);
}

// The host holds the same bytes all along, which must not make the copy skip them.
void copy_between_devices(void)
{
	size_t count = word_count();
	uint64_t *words = new_noise(1, count);

#pragma omp target data device(0) map(to : words[0 : count])
#pragma omp target data device(1) map(alloc : words[0 : count])
	{
		assert(omp_target_memcpy(omp_get_mapped_ptr(words, 1), omp_get_mapped_ptr(words, 0),
					 bytes(), 0, 0, 1, 0) == 0);
		check_on_device(1, words, 1, count, UINT64_MAX);
	}
	free(words);
}
