/* How a helper process that the library has started parts from the program. */
#ifndef OMR_CLIENT_COMMON_INHERITANCE_H
#define OMR_CLIENT_COMMON_INHERITANCE_H

/* Keeps its pipe and standard error, and drops the program's other descriptors and settings. */
void omr_shed_inheritance(void);

#endif
