/* From the compiler's arrays to the mapping engine's items: mappers run, and strides unfold. */
#ifndef OMR_CLIENT_RUNTIME_ABI_MAP_ARGS_H
#define OMR_CLIENT_RUNTIME_ABI_MAP_ARGS_H

#include "client/runtime/abi/abi.h"
#include "core/mapping/construct.h"

typedef OMR_ARRAY(struct omr_item) omr_item_list;

/* The RETURN_PARAM items keep their order, and no others appear. `location` may be NULL. */
bool omr_map_args_decode(const char *location, const struct omr_abi_maps *maps,
			 enum omr_construct_kind kind, omr_item_list *items, struct omr_error *err);

/* strides.c: the host bytes of strided item `i`, whose array starts at `origin`. */
bool omr_strides_to_spans(const struct omr_abi_maps *maps, int32_t i, uint64_t origin,
			  omr_span_list *spans, struct omr_error *err);

/* For an item of an update that the compiler gives as contiguous: puts back any step it had. */
bool omr_strides_restore(struct omr_item *item, struct omr_error *err);

#endif
