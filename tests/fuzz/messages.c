/* Mutating a protobuf message through its descriptor, since a changed byte mostly spoils it. */
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/frames.h"

enum {
	GROWTH = 32 /* of a string or of bytes, in one step */
};

/* What one mutation has allocated. The parts of a message may be shared, so none is freed alone. */
struct mutation {
	OMR_ARRAY(void *) blocks;
	unsigned *seed;
};

static void *allocate(void *context, size_t size)
{
	struct mutation *mutation = context;
	void *block = calloc(1, size + 1);
	struct omr_error err;

	CHECK(block && omr_array_push(&mutation->blocks, block, &err));
	return block;
}

static void keep(void *context, void *block)
{
	(void)context, (void)block;
}

static void *grown(struct mutation *mutation, const void *old, size_t size, size_t more)
{
	void *block = allocate(mutation, size + more);

	return old ? memcpy(block, old, size) : block;
}

static size_t size_of(const ProtobufCFieldDescriptor *field)
{
	switch (field->type) {
	case PROTOBUF_C_TYPE_BYTES:
		return sizeof(ProtobufCBinaryData);
	case PROTOBUF_C_TYPE_STRING:
	case PROTOBUF_C_TYPE_MESSAGE:
		return sizeof(void *);
	case PROTOBUF_C_TYPE_INT64:
	case PROTOBUF_C_TYPE_SINT64:
	case PROTOBUF_C_TYPE_SFIXED64:
	case PROTOBUF_C_TYPE_UINT64:
	case PROTOBUF_C_TYPE_FIXED64:
	case PROTOBUF_C_TYPE_DOUBLE:
		return sizeof(uint64_t);
	default:
		return sizeof(uint32_t);
	}
}

static uint64_t mutate_number(uint64_t number, size_t size, unsigned *seed)
{
	static uint64_t seen[16]; /* an address or a size often has to equal another */

	if (number)
		seen[fuzz_below(seed, OMR_LENGTH(seen))] = number;
	switch (fuzz_below(seed, 8)) {
	case 0:
		return fuzz_below(seed, 9);
	case 1:
		return number + fuzz_below(seed, 5) - 2;
	case 2:
		return number + 8 * (fuzz_below(seed, 17) - 8);
	case 3:
		return number ^ UINT64_C(1) << fuzz_below(seed, 16);
	case 4:
		return (UINT64_C(2) << fuzz_below(seed, 8 * size)) - fuzz_below(seed, 3);
	case 5:
		return 0 -
		       (fuzz_below(seed, 2) ? fuzz_below(seed, 65) : seen[fuzz_below(seed, 16)]);
	case 6:
		return seen[fuzz_below(seed, OMR_LENGTH(seen))];
	default:
		LLVMFuzzerMutate((uint8_t *)&number, size, size);
		return number;
	}
}

static ProtobufCBinaryData mutate_bytes(struct mutation *mutation, const void *old, size_t size)
{
	uint8_t *bytes = grown(mutation, old, size, GROWTH);

	size = fuzz_below(mutation->seed, 16) ? LLVMFuzzerMutate(bytes, size, size + GROWTH) : 0;
	bytes[size] = '\0';
	return (ProtobufCBinaryData){size, bytes};
}

static void mutate_fields(struct mutation *mutation, ProtobufCMessage *message);

/* A value that is all zero stands for one that is absent. */
static void mutate_value(struct mutation *mutation, const ProtobufCFieldDescriptor *field,
			 void *value)
{
	if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
		const ProtobufCMessageDescriptor *type = field->descriptor;
		ProtobufCMessage **message = value;

		if (*message)
			*message = grown(mutation, *message, type->sizeof_message, 0);
		else
			protobuf_c_message_init(
				type, *message = allocate(mutation, type->sizeof_message));
		mutate_fields(mutation, *message);
	} else if (field->type == PROTOBUF_C_TYPE_STRING) {
		char **text = value;

		*text = (char *)mutate_bytes(mutation, *text, *text ? strlen(*text) : 0).data;
	} else if (field->type == PROTOBUF_C_TYPE_BYTES) {
		ProtobufCBinaryData *bytes = value;

		*bytes = mutate_bytes(mutation, bytes->data, bytes->len);
	} else {
		uint64_t number = 0;

		memcpy(&number, value, size_of(field));
		number = mutate_number(number, size_of(field), mutation->seed);
		memcpy(value, &number, size_of(field));
	}
}

static void mutate_list(struct mutation *mutation, const ProtobufCFieldDescriptor *field,
			char **list, size_t *count)
{
	size_t size = size_of(field), at = *count ? fuzz_below(mutation->seed, *count) : 0;
	size_t choice = fuzz_below(mutation->seed, 8);

	if (*count && choice == 0) {
		memmove(*list + at * size, *list + --*count * size, size);
		return;
	}
	if (*count == 0 || choice <= 2) {
		*list = grown(mutation, *list, *count * size, size);
		memmove(*list + *count * size, *list + at * size, size);
		at = (*count)++;
	}
	mutate_value(mutation, field, *list + at * size);
}

/* Messages hold the most, and changing a oneof's case loses what it held. */
static size_t weight_of(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
	if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
		return *(const uint32_t *)((const char *)message + field->quantifier_offset) ==
				       field->id
			       ? 256
			       : 1;
	return field->type == PROTOBUF_C_TYPE_MESSAGE ? 32 : 8;
}

static void mutate_fields(struct mutation *mutation, ProtobufCMessage *message)
{
	const ProtobufCFieldDescriptor *field = NULL;
	void *value, *quantifier;

	for (size_t i = 0, total = 0; i < message->descriptor->n_fields; i++) {
		size_t weight = weight_of(message, &message->descriptor->fields[i]);

		if (fuzz_below(mutation->seed, total += weight) < weight)
			field = &message->descriptor->fields[i];
	}
	if (!field)
		return;
	value = (char *)message + field->offset;
	quantifier = (char *)message + field->quantifier_offset;
	if (field->label == PROTOBUF_C_LABEL_REPEATED) {
		mutate_list(mutation, field, value, quantifier);
		return;
	}
	if ((field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) && *(uint32_t *)quantifier != field->id) {
		*(uint32_t *)quantifier = field->id;
		memset(value, 0, size_of(field));
	}
	mutate_value(mutation, field, value);
}

size_t fuzz_mutate_message(const ProtobufCMessageDescriptor *type, uint8_t *bytes, size_t size,
			   size_t room, unsigned *seed)
{
	struct mutation mutation = {.seed = seed};
	ProtobufCAllocator allocator = {allocate, keep, &mutation};
	ProtobufCMessage *message = protobuf_c_message_unpack(type, &allocator, size, bytes);

	if (message) {
		mutate_fields(&mutation, message);
		if (protobuf_c_message_get_packed_size(message) <= room)
			size = protobuf_c_message_pack(message, bytes);
	} else {
		size = LLVMFuzzerMutate(bytes, size, room);
	}
	while (mutation.blocks.count)
		free(mutation.blocks.at[--mutation.blocks.count]);
	free(mutation.blocks.at);
	return size;
}
