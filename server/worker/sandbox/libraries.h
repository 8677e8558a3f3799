/* Lets a worker read the shared libraries that the dynamic loader would find for it. */
#ifndef OMR_SERVER_WORKER_SANDBOX_LIBRARIES_H
#define OMR_SERVER_WORKER_SANDBOX_LIBRARIES_H

/* Allows the system's library directories, and the libraries wherever else the loader looks. */
void omr_libraries_allow_all(void);
/* Allows the shared libraries in a directory, and none of its other files. */
void omr_libraries_allow_in(const char *directory);

#endif
