/* A naive data environment for the rules to act on: a record for each byte, linear searches. */
#ifndef OMR_TESTS_UNIT_MAPPING_MODEL_H
#define OMR_TESTS_UNIT_MAPPING_MODEL_H

#include "tests/unit/mapping/situations.h"
#include "tests/unit/mapping/world.h"

struct model_entry {
	uint64_t begin, end, base, device;
	uint64_t references, holds;
	enum omr_origin origin;
	uint32_t born;
};

struct model_byte {
	uint8_t host, device;
	uint64_t entry; /* where the entry that holds it begins, or 0 */
	/* In each byte of an attached pointer: its host value, and its device value. */
	uint64_t attached_value, attached_device;
};

/* Both arrays are indexed by host address; an entry is kept at its first. All zero is empty. */
struct model {
	struct model_byte bytes[HOST_SIZE];
	struct model_entry entries[HOST_SIZE];
	struct outcome outcome;
	uint32_t time;
};

struct model_byte *byte_at(struct model *m, uint64_t address);

/* Each of these returns NULL if there is no such entry. */
struct model_entry *entry_at(struct model *m, uint64_t address);
/* The first entry from `address` up to, or down to, but not including `limit`. */
struct model_entry *scan(struct model *m, uint64_t address, uint64_t limit);
/* The entry that has the whole range. */
struct model_entry *holding(struct model *m, uint64_t address, uint64_t size);
/* The entry that a zero-length item matches. */
struct model_entry *matching(struct model *m, uint64_t address);

struct model_entry *create(struct model *m, enum omr_origin origin, uint64_t base, uint64_t address,
			   uint64_t size);
void destroy(struct model *m, const struct model_entry *entry);
bool has_counts(const struct model_entry *entry);
uint64_t translate(const struct model_entry *entry, uint64_t address);

/* These copy the part of the span that lies in the entry. */
void copy_in(struct model *m, const struct model_entry *entry, const struct omr_span *span);
void copy_out(struct model *m, const struct model_entry *entry, const struct omr_span *span);

/* These do nothing and return false if the range is taken, or the address is not pinned. */
bool model_pin(struct model *m, enum omr_origin origin, uint64_t address, uint64_t size);
bool model_unpin(struct model *m, uint64_t address);

void model_view(struct model *m, struct view *view);

#endif
