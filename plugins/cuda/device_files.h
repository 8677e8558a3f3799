/*
 * NVIDIA's files in /dev. A freshly booted node may have none: libcuda makes them on first use,
 * with mknod as root and otherwise through the setuid nvidia-modprobe. The sandbox allows neither.
 */
#ifndef OMR_PLUGINS_CUDA_DEVICE_FILES_H
#define OMR_PLUGINS_CUDA_DEVICE_FILES_H

/* Has libcuda make any that are missing, if it can. Call it before the sandbox is up. */
void omr_cuda_make_device_files(void);
/* Returns one that the driver cannot start without and that is missing, or NULL. */
const char *omr_cuda_missing_device_file(void);

#endif
