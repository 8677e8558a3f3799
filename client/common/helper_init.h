/* How a helper process that the library has started parts from the program. */
#ifndef OMR_CLIENT_COMMON_HELPER_INIT_H
#define OMR_CLIENT_COMMON_HELPER_INIT_H

/* Drops the program's settings, and all descriptors but the pipe's and those in the mask `kept`. */
void omr_helper_init(unsigned kept);

#endif
