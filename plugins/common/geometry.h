/*
 * Chooses how many thread blocks and threads a launch gets, and checks that it fits the device.
 *
 * The choice is the one that stock libomptarget makes, so a program tuned under it behaves the same
 * here. The exception is that a clause overrides the environment, as OpenMP demands. This is
 * arithmetic only: no driver is involved.
 */
#ifndef OMR_PLUGINS_COMMON_GEOMETRY_H
#define OMR_PLUGINS_COMMON_GEOMETRY_H

#include "plugins/backend.h"
#include "plugins/common/limits.h"

struct omr_geometry {
	uint32_t blocks[OMR_DIMENSIONS], threads[OMR_DIMENSIONS];
	uint32_t shared_memory; /* bytes of dynamic shared memory for each thread block */
};

struct omr_launch_constraints {
	const struct omr_settings *settings;
	const struct omr_gpu_limits *limits;
	const struct omr_kernel_info *info;
	const struct omr_gpu_needs *needs;
};

/*
 * Chooses the geometry of a launch. Lowers a count that exceeds a limit, and logs why. Fails if the
 * kernel needs the exact count, or more memory or parameters than the device allows.
 */
bool omr_geometry_choose(const struct omr_launch_constraints *constraints,
			 const struct omr_launch *launch, struct omr_geometry *out,
			 struct omr_error *err);

#endif
