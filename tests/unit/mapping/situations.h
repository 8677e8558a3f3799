/* What a run of the property test must have met, for its agreement to mean anything. */
#ifndef OMR_TESTS_UNIT_MAPPING_SITUATIONS_H
#define OMR_TESTS_UNIT_MAPPING_SITUATIONS_H

#include <stdbool.h>

#define SITUATIONS(X)               \
	X(PRESENT_MET)              \
	X(PRESENT_FAILED)           \
	X(ENTRY_CREATED)            \
	X(ENTRY_REUSED)             \
	X(OVERLAP_REFUSED)          \
	X(IMPLICIT_CLIPPED)         \
	X(MATCHED_INSIDE)           \
	X(MATCHED_BELOW)            \
	X(MATCHED_ABOVE)            \
	X(NAMED_TWICE)              \
	X(NAMED_DECLARED)           \
	X(NAMED_FUNCTION)           \
	X(NAMED_ASSOCIATED)         \
	X(COPIED_IN_ALWAYS)         \
	X(COPIED_OUT_LAST)          \
	X(COPIED_OUT_ALWAYS)        \
	X(COPY_IN_SPARED_POINTER)   \
	X(COPY_OUT_SPARED_POINTER)  \
	X(POINTER_IMPLIED)          \
	X(POINTER_PARTLY_PRESENT)   \
	X(POINTER_ALREADY_ATTACHED) \
	X(POINTER_REATTACHED)       \
	X(POINTER_GOT_HOST_VALUE)   \
	X(ATTACHED_AS_NEW)          \
	X(ATTACHED_ALWAYS)          \
	X(ATTACH_SKIPPED)           \
	X(DESCRIPTOR_COPIED)        \
	X(CAPTURE_TRANSLATED)       \
	X(CAPTURE_ABSENT)           \
	X(FUNCTION_PASSED)          \
	X(KEPT_HOST_VALUE)          \
	X(NULL_AS_ABSENT)           \
	X(LEFT_ABSENT)              \
	X(DELETED_MANY)             \
	X(HOLD_OUTLIVED_DELETE)     \
	X(IMPLIED_WENT)             \
	X(IMPLIED_STAYED)           \
	X(UPDATE_STRIDED)           \
	X(UPDATE_SKIPPED)           \
	X(ABANDONED_CREATION)       \
	X(ABANDONED_ATTACHMENT)     \
	X(ABANDONED_RELEASE)        \
	X(UNPINNED)

#define AS_ENUMERATOR(name) name,
enum situation {
	SITUATIONS(AS_ENUMERATOR) SITUATION_COUNT
};

extern unsigned long occurrences[SITUATION_COUNT];

/* Counts the situation if the condition holds, and passes the condition on. */
static inline bool note(enum situation situation, bool condition)
{
	occurrences[situation] += condition;
	return condition;
}

#endif
