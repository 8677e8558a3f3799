/* Describes the offload images inside a program or library as JSON, without running it. */
#ifndef OMR_CLIENT_CLI_INSPECT_IMAGES_H
#define OMR_CLIENT_CLI_INSPECT_IMAGES_H

#include <jansson.h>

#include "client/common/link_client.h"

/*
 * Sets `out` to an array with an object for each image, as docs/gpus.md describes. An unusable
 * image is listed too, with the reason. With `devices` (may be NULL), each says where it runs.
 */
bool omr_inspect_images(const char *path, const struct omr_device_list *devices, json_t **out,
			struct omr_error *err);

#endif
