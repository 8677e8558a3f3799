/* The bundle: the files that a node needs to run this installation's server (see pack.sh). */
#ifndef OMR_CLIENT_CLUSTER_TUNNEL_BUNDLE_H
#define OMR_CLIENT_CLUSTER_TUNNEL_BUNDLE_H

#include "core/util/buffer.h"

struct omr_bundle_name {
	char text[33];
};

/* Computes the bundle's name, which is a hash of its contents. */
bool omr_bundle_name(struct omr_bundle_name *name, struct omr_error *err);
/* Appends the bundle to `archive`, as a compressed tar file. */
bool omr_bundle_pack(struct omr_buffer *archive, struct omr_error *err);

#endif
