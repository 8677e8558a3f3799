/* The memory that a fake driver's GPU can reach. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/fake_drivers/fake_driver.h"

enum {
	GAP = 4096, /* between regions, so that running off the end of one is noticed */
	WORDS_SHOWN = 6,
};

static LIST_HEAD(, region) regions;
static uint64_t used;

uint64_t total_memory(void)
{
	return setting("FAKE_MEMORY", 80ull << 30);
}

uint64_t free_memory(void)
{
	return total_memory() - setting("FAKE_MEMORY_TAKEN", 0) - used;
}

int count_regions(void)
{
	struct region *region;
	int count = 0;

	LIST_FOREACH(region, &regions, link)
		count++;
	return count;
}

/* The real drivers reserve addresses with mmap, unless they have a range of their own. */
static uint64_t reserve_addresses(uint64_t size)
{
	static uint64_t own = 0x4c80a00000;
	void *addresses;

	size = omr_align_up(size, GAP) + GAP;
	if (setting("FAKE_OWN_ADDRESSES", 0))
		return (own += size) - size;
	addresses = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (addresses == MAP_FAILED)
		abort();
	return (uintptr_t)addresses;
}

struct region *add_region(enum place place, uint64_t size)
{
	struct region *region;

	if (place == ON_DEVICE && size > free_memory())
		return NULL;
	region = zeroed(sizeof(*region));
	*region = (struct region){.place = place, .size = size, .mapped = true};
	region->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (region->bytes == MAP_FAILED)
		abort();
	region->address = place == PINNED ? (uintptr_t)region->bytes : reserve_addresses(size);
	if (place == ON_DEVICE) {
		region->blank = !setting("FAKE_RESIDUE", 0);
		if (!region->blank)
			memset(region->bytes, (int)setting("FAKE_RESIDUE", 0), size);
		used += size;
		stats.allocations++;
	}
	LIST_INSERT_HEAD(&regions, region, link);
	return region;
}

void remove_region(struct region *region)
{
	if (region->place == ON_DEVICE)
		used -= region->size;
	LIST_REMOVE(region, link);
	munmap(region->bytes, region->size);
	free(region);
}

struct region *find_region(uint64_t address, uint64_t size)
{
	struct region *region;

	LIST_FOREACH(region, &regions, link)
		if (address - region->address < region->size &&
		    size <= region->size - (address - region->address))
			break;
	return region;
}

struct region *next_variable(const struct module *module, struct region *after)
{
	struct region *region = after ? LIST_NEXT(after, link) : LIST_FIRST(&regions);

	while (region && region->module != module)
		region = LIST_NEXT(region, link);
	return region;
}

static bool can_reach(uint64_t address, uint64_t size)
{
	const struct region *region = find_region(address, size);

	return rule(region && region->mapped, "the GPU cannot reach %" PRIu64 " bytes at %#" PRIx64,
		    size, address);
}

bool can_copy(uint64_t to, uint64_t from, uint64_t size)
{
	return can_reach(to, size) && can_reach(from, size);
}

static char *bytes_at(uint64_t address)
{
	const struct region *region = find_region(address, 1);

	return region ? region->bytes + (address - region->address) : (char *)address;
}

static bool is_zero(const char *bytes, uint64_t size)
{
	return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

void copy_now(uint64_t to, uint64_t from, uint64_t size)
{
	struct region *target = find_region(to, 1);

	if (target) {
		target->written = true;
		target->blank = target->blank &&
				(find_region(from, 1) == target || is_zero(bytes_at(from), size));
	}
	if (!target || !target->blank)
		memmove(bytes_at(to), bytes_at(from), size);
}

void fill_now(uint64_t to, uint8_t byte, uint64_t size)
{
	struct region *target = find_region(to, size);

	if (!can_reach(to, size))
		return;
	target->written = true;
	target->blank = target->blank && !byte;
	if (!target->blank)
		memset(bytes_at(to), byte, size);
}

json_t *describe_words(const void *bytes, size_t size, int depth)
{
	json_t *words = json_array();
	uint64_t word;

	for (size_t i = 0; i < size / sizeof(word); i++) {
		const struct region *region;
		uint64_t room;

		memcpy(&word, (const char *)bytes + i * sizeof(word), sizeof(word));
		region = depth ? find_region(word, 1) : NULL;
		if (!region || region->place == PINNED) {
			json_array_append_new(words, json_integer((json_int_t)word));
			continue;
		}
		room = region->address + region->size - word;
		json_array_append_new(
			words, json_pack("{sI sI so}", "address", (json_int_t)word, "room",
					 (json_int_t)room, "words",
					 describe_words(bytes_at(word),
							omr_min(room, WORDS_SHOWN * sizeof(word)),
							depth - 1)));
	}
	return words;
}
