/* Lets clang 23 link an image without its device runtime. The fake drivers run no GPU code. */
#ifndef NO_DEVICE_RUNTIME_H
#define NO_DEVICE_RUNTIME_H

#if defined(__NVPTX__) || defined(__AMDGPU__)
#define EMPTY __attribute__((weak, used))

// NOLINTBEGIN
// clang-format off
#pragma omp begin declare target
EMPTY int __kmpc_target_init(void *a, void *b) { return -1; }
EMPTY void __kmpc_target_deinit(void) {}
EMPTY int __kmpc_global_thread_num(void *a) { return 0; }
EMPTY int __kmpc_get_warp_size(void) { return 0; }
EMPTY int __kmpc_get_hardware_thread_id_in_block(void) { return 0; }
EMPTY long __kmpc_shuffle_int64(long a, short b, short c) { return 0; }
EMPTY void __kmpc_barrier(void *a, int b) {}
EMPTY void *__kmpc_alloc_shared(long a) { return 0; }
EMPTY void __kmpc_free_shared(void *a, long b) {}
EMPTY int __kmpc_gpu_xteam_reduce_nowait(void *a, void *b, void *c, void *d, void *e, void *f, void *g) { return 0; }
#pragma omp end declare target
// clang-format on
// NOLINTEND
#endif

#endif
