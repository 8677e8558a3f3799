/* Describes the offload images inside a program or library, without running it. */
#ifndef OMR_CLIENT_CLI_INSPECT_IMAGES_H
#define OMR_CLIENT_CLI_INSPECT_IMAGES_H

#include "client/common/link_client.h"
#include "core/image/gpu.h"

/* Describes one image. Its strings are UTF-8 without control characters, so are safe to print. */
struct omr_inspected_image {
	enum omr_image_kind kind;
	char *architecture;
	size_t size;
	char *problem;	  /* why the image is unusable, or NULL */
	uint64_t runs_on; /* a bit for each device that runs it */
	bool has_rpc_client;
	OMR_ARRAY(struct omr_kernel_info) kernels; /* a CPU image records only their names */
};

typedef OMR_ARRAY(struct omr_inspected_image) omr_inspected_images;

/* Appends each image of a file, usable or not. Free `images` afterwards, even if this fails. */
bool omr_inspect_images(const char *path, const struct omr_device_list *devices,
			omr_inspected_images *images, struct omr_error *err);
void omr_inspected_images_free(omr_inspected_images *images);

#endif
