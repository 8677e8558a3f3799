#include "server/worker/session/host_pointers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/util/array.h"
#include "core/util/ranges.h"
#include "server/worker/session/address_space.h"
#include "server/worker/session/omptarget_info.h"

#define PAGE UINT64_C(4096)

enum {
	HALT = 0xf4, /* an instruction that faults */
};

/* `jmp *0(%rip)`, and the address that it reads. */
struct __attribute__((packed)) jump {
	uint8_t instruction[6];
	uint64_t target;
};

struct redirection {
	struct omr_range host; /* a function's first byte, or a whole table */
	const struct omr_symbol *symbol;
};

static struct omr_ranges pages, redirections;

static const struct redirection *find(uint64_t host)
{
	struct omr_range *range = omr_ranges_containing(&redirections, host);

	return range ? OMR_CONTAINER(range, struct redirection, host) : NULL;
}

static uint64_t size_of(const struct omr_symbol *symbol)
{
	return symbol->kind == OMR_SYMBOL_VIRTUAL_TABLE ? symbol->size : sizeof(struct jump);
}

static bool claim_pages(uint64_t begin, uint64_t size)
{
	for (uint64_t page = begin & -PAGE; page < begin + size; page += PAGE) {
		struct omr_range *range;

		if (omr_ranges_containing(&pages, page))
			continue;
		if (!(range = malloc(sizeof(*range))) || !omr_address_space_claim(page)) {
			free(range);
			return false;
		}
		memset((void *)page, HALT, PAGE);
		*range = (struct omr_range){.begin = page, .end = page + PAGE};
		omr_ranges_insert(&pages, range);
	}
	return begin < begin + size;
}

/* Writes to claimed pages. NULL fills the bytes with HALT. */
static void store(uint64_t address, const void *bytes, uint64_t size)
{
	void *first = (void *)(address & -PAGE);

	mprotect(first, address % PAGE + size, PROT_READ | PROT_WRITE);
	if (bytes)
		memcpy((void *)address, bytes, size);
	else
		memset((void *)address, HALT, size);
	mprotect(first, address % PAGE + size, PROT_READ | PROT_EXEC);
}

static bool add_redirection(const struct omr_symbol *symbol, struct omr_error *err)
{
	static bool warned;
	bool is_table = symbol->kind == OMR_SYMBOL_VIRTUAL_TABLE;
	struct redirection *added;

	if ((!is_table && symbol->kind != OMR_SYMBOL_INDIRECT_FUNCTION) || !symbol->address)
		return true;
	if (!claim_pages(symbol->host_address, size_of(symbol))) {
		if (!warned)
			omr_omptarget_info_log(
				OMR_LOG_NOTICE,
				"the worker itself has the address of %.300s, so a kernel must not "
				"call it through mapped data; turn on the node's address randomisation",
				symbol->name);
		warned = true;
		return true;
	}
	if (!(added = malloc(sizeof(*added))))
		return omr_fail_memory(err);
	*added = (struct redirection){OMR_RANGE_KEY(symbol->host_address), symbol};
	if (is_table)
		added->host.end = symbol->host_address + symbol->size;
	if (!omr_ranges_insert(&redirections, &added->host))
		free(added);
	return true;
}

/* Returns the symbol's own redirection, or NULL. */
static struct omr_range *range_of(const struct omr_symbol *symbol)
{
	const struct redirection *found = find(symbol->host_address);

	return found && found->symbol == symbol ? (struct omr_range *)&found->host : NULL;
}

/* Returns the bytes that the redirection may write, which is 1 if another follows too closely. */
static uint64_t room_of(struct omr_range *range, const struct omr_symbol *symbol)
{
	struct omr_range *next = omr_ranges_next(range);

	return next && next->begin - range->begin < size_of(symbol) ? 1 : size_of(symbol);
}

static void write_redirection(const struct omr_symbol *symbol)
{
	struct jump jump = {{0xff, 0x25}, symbol->address};
	struct omr_range *range = range_of(symbol);

	if (!range)
		return;
	if (symbol->kind == OMR_SYMBOL_VIRTUAL_TABLE)
		store(range->begin, (const void *)symbol->address, symbol->size);
	else if (room_of(range, symbol) == sizeof(jump))
		store(range->begin, &jump, sizeof(jump));
	else
		store(range->begin, NULL, 1);
}

bool omr_host_pointers_add(const struct omr_backend_image *image, struct omr_error *err)
{
	for (size_t i = 0; i < image->symbol_count; i++)
		if (!add_redirection(&image->symbols[i], err))
			return false;
	for (size_t i = 0; i < image->symbol_count; i++)
		write_redirection(&image->symbols[i]);
	return true;
}

bool omr_host_pointers_remove(const struct omr_backend_image *image)
{
	bool had_any = false;

	for (size_t i = 0; i < image->symbol_count; i++) {
		struct omr_range *range = range_of(&image->symbols[i]);

		if (!range)
			continue;
		store(range->begin, NULL, room_of(range, &image->symbols[i]));
		omr_ranges_remove(&redirections, range);
		free(OMR_CONTAINER(range, struct redirection, host));
		had_any = true;
	}
	return had_any;
}

bool omr_host_pointers_has(uint64_t host)
{
	return find(host);
}

uint64_t omr_host_pointers_find_function(uint64_t host)
{
	const struct redirection *found = find(host);

	return found && found->symbol->kind == OMR_SYMBOL_INDIRECT_FUNCTION ? found->symbol->address
									    : 0;
}
