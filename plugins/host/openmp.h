/* Loads the server's libomp, and sets it up to act as one device. */
#ifndef OMR_PLUGINS_HOST_OPENMP_H
#define OMR_PLUGINS_HOST_OPENMP_H

#include "plugins/backend.h"

/* Returns how many cores this process may use. */
uint32_t omr_openmp_cores(void);

/* Loads libomp. Fails with advice if the server has none. */
bool omr_openmp_find(struct omr_error *err);
/* Configures and loads libomp. Call it before any kernel runs or any other thread starts. */
bool omr_openmp_start(const struct omr_settings *settings, uint64_t stack_size,
		      struct omr_error *err);

/* Sets the default number of teams for this thread's next kernel. 0 leaves the choice to libomp. */
void omr_openmp_default_teams(uint32_t teams);

#endif
