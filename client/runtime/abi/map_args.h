/* Turns clang's map arrays into the mapping engine's items: runs mappers, expands strides. */
#ifndef OMR_CLIENT_RUNTIME_ABI_MAP_ARGS_H
#define OMR_CLIENT_RUNTIME_ABI_MAP_ARGS_H

#include "client/runtime/abi/abi.h"
#include "core/mapping/construct.h"

typedef OMR_ARRAY(struct omr_item) omr_item_list;

/* The oldest and the newest major version of clang that built part of the program. 0 is unknown. */
struct omr_clangs {
	unsigned oldest, newest;
};
typedef struct omr_clangs omr_find_clangs(void);

/* Appends a construct's items. Those with RETURN_PARAM keep their order; none is added. */
bool omr_map_args_decode(const struct omr_abi_maps *maps, enum omr_construct_kind kind,
			 omr_find_clangs *find_clangs, omr_item_list *items, struct omr_error *err);

/* A mapper calls these to count its map items and to add one, with the handle that it was given. */
int64_t omr_map_args_count_components(void *handle);
omr_abi_mapper omr_map_args_push_component;

/* strides.c: appends the host spans of strided item `i`, whose array starts at `origin`. */
bool omr_strides_to_spans(const struct omr_abi_maps *maps, int32_t i, uint64_t origin,
			  omr_find_clangs *find_clangs, omr_span_list *spans,
			  struct omr_error *err);
/* strides.c: makes an update's item strided again if clang dropped its step. */
bool omr_strides_restore(struct omr_item *item, struct omr_error *err);

#endif
