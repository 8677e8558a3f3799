/*
 * Built once for each soname of libomptarget, and preloaded, so that the loader looks for no
 * other. It is empty: the symbols come from libomptarget-remote.so.
 */
typedef int omr_stub_is_empty;
