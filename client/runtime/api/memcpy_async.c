#include "client/runtime/api/memcpy_async.h"

#include <stdlib.h>

#include "client/runtime/abi/dynamic_loader.h"

enum {
	TIED = 1,
	NO_DEVICE = -1,
};

/* libomp's kmp_task_t and kmp_depend_info_t. */
struct task {
	struct omr_copy_args *_Atomic *shared; /* atomic, so TSan sees it change threads */
	int32_t (*run)(int32_t thread, struct task *task);
	int32_t part;
	void *compiler_data[2];
};

struct dependence {
	intptr_t address;
	size_t size;
	uint8_t flags;
};

struct libomp {
	int32_t (*thread)(void *location);
	struct task *(*make_task)(void *location, int32_t thread, int32_t flags, size_t task_size,
				  size_t shared_size, int32_t (*run)(int32_t, struct task *),
				  int64_t device);
	int32_t (*start_task)(void *location, int32_t thread, struct task *task, int32_t count,
			      struct dependence *dependences, int32_t unaliased_count,
			      struct dependence *unaliased);
};

static bool find_libomp(struct libomp *libomp, const void *caller)
{
	*(void **)&libomp->thread = omr_loader_find("__kmpc_global_thread_num", caller);
	*(void **)&libomp->make_task = omr_loader_find("__kmpc_omp_target_task_alloc", caller);
	*(void **)&libomp->start_task = omr_loader_find("__kmpc_omp_task_with_deps", caller);
	return libomp->thread && libomp->make_task && libomp->start_task;
}

static int32_t run_copy(int32_t thread, struct task *task)
{
	struct omr_copy_args *args = *task->shared;

	(void)thread;
	omr_copy_run(args, true);
	free(args);
	return 0;
}

void omr_memcpy_async_start(struct omr_copy_args *args, int dependence_count,
			    void *const *dependences, const void *caller)
{
	OMR_ARRAY(struct dependence) list = {0};
	struct omr_copy_args *copy;
	struct libomp libomp;
	struct omr_error err;
	struct task *task;
	int32_t thread;

	/* Without libomp there are no tasks, and so nothing to depend on. */
	if (!find_libomp(&libomp, caller)) {
		omr_copy_run(args, false);
		return;
	}
	for (int i = 0; i < dependence_count; i++)
		if (!omr_array_push(&list, *(const struct dependence *)dependences[i], &err))
			omr_fatal(&err);
	copy = malloc(sizeof(*copy));
	if (!copy) {
		omr_error_set(&err, OMR_ERR_NO_MEMORY, "out of memory");
		omr_fatal(&err);
	}
	*copy = *args;
	thread = libomp.thread(NULL);
	task = libomp.make_task(NULL, thread, TIED, sizeof(*task), sizeof(*task->shared), run_copy,
				NO_DEVICE);
	*task->shared = copy;
	libomp.start_task(NULL, thread, task, (int32_t)list.count, list.at, 0, NULL);
	free(list.at);
}
