/* Which libraries a worker may load: those that the dynamic loader would find for it. */
#ifndef OMR_SERVER_WORKER_SANDBOX_LIBRARIES_H
#define OMR_SERVER_WORKER_SANDBOX_LIBRARIES_H

/* Allows the system's library folders, and the libraries wherever else the loader looks. */
void omr_libraries_allow_all(void);
/* The `allow_libraries` of struct omr_sandbox. */
void omr_libraries_allow_in(const char *folder);

#endif
