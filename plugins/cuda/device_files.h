/*
 * Checks and creates NVIDIA's files in /dev. A freshly booted server may have none: libcuda makes
 * them on first use, with mknod or the setuid nvidia-modprobe. The sandbox allows neither.
 */
#ifndef OMR_PLUGINS_CUDA_DEVICE_FILES_H
#define OMR_PLUGINS_CUDA_DEVICE_FILES_H

/* Has libcuda create any missing device files, if it can. Call this before the sandbox is up. */
void omr_cuda_make_device_files(void);
/* Returns the path of a missing device file that the driver needs in order to start, or NULL. */
const char *omr_cuda_missing_device_file(void);

#endif
