/* The offload images inside a program or library, described as JSON. */
#ifndef OMR_CLIENT_CLI_INSPECT_IMAGES_H
#define OMR_CLIENT_CLI_INSPECT_IMAGES_H

#include <jansson.h>

#include "client/common/link_client.h"

/*
 * Gives an array with an object for each image, as docs/gpus.md describes them. An image that
 * cannot be used is listed too, with the reason. `offers` may be NULL.
 */
bool omr_inspect_images(const char *path, const struct omr_device_list *devices, json_t **out,
			struct omr_error *err);

#endif
