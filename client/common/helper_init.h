/* Separates a helper process (the link or the reporter) from the program that started it. */
#ifndef OMR_CLIENT_COMMON_HELPER_INIT_H
#define OMR_CLIENT_COMMON_HELPER_INIT_H

/*
 * Resets the inherited signals, CPU affinity and working directory. Closes every descriptor except
 * the two of the shm and those in the bit mask `kept`.
 */
void omr_helper_init(unsigned kept);

#endif
