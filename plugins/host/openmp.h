/* The node's libomp, set up to act as one device. */
#ifndef OMR_PLUGINS_HOST_OPENMP_H
#define OMR_PLUGINS_HOST_OPENMP_H

#include "plugins/backend.h"

/* The cores that this process may use. */
uint32_t omr_openmp_cores(void);

/* Fails with advice if the node has no libomp. */
bool omr_openmp_find(struct omr_error *err);
/* Before any kernel, and before any other thread. */
bool omr_openmp_start(const struct omr_settings *settings, uint64_t stack_size,
		      struct omr_error *err);

/* For the calling thread's next kernel, if it names no number itself. 0 leaves it to libomp. */
void omr_openmp_default_teams(uint32_t teams);

#endif
