#include "client/runtime/debug/ompt.h"

#include <pthread.h>
#include <stdatomic.h>

/* These values, and the signatures below, are those of <omp-tools.h>, which gcc lacks. */
enum {
	SCOPE_BEGIN = 1,
	SCOPE_END,
	NO_DEVICE = -1,
};

typedef void *lookup_function(const char *name);

static struct {
	void (*device_initialize)(int device, const char *type, void *handle,
				  lookup_function *lookup, const char *documentation);
	void (*device_finalize)(int device);
	void (*device_load)(int device, const char *file, int64_t offset, void *address_in_file,
			    size_t size, void *host, void *on_device, uint64_t module);
	void (*target)(int kind, int scope, int device, void *task, uint64_t id,
		       const void *caller);
	void (*target_emi)(int kind, int scope, int device, void *task, void *target_task,
			   uint64_t *data, const void *caller);
	void (*data_op)(uint64_t region, uint64_t id, int kind, void *from, int from_device,
			void *to, int to_device, size_t size, const void *caller);
	void (*data_op_emi)(int scope, void *target_task, uint64_t *data, uint64_t *id, int kind,
			    void *from, int from_device, void *to, int to_device, size_t size,
			    const void *caller);
	void (*submit)(uint64_t region, uint64_t id, unsigned teams);
	void (*submit_emi)(int scope, uint64_t *data, uint64_t *id, unsigned teams);

	void *(*get_task_data)(void), *(*get_target_task_data)(void);
} tool;

static _Atomic enum {
	UNKNOWN,
	ABSENT,
	ACTIVE
} state;
static atomic_bool has_finished;
static int host_device; /* also the number of devices */
static _Atomic uint64_t region_ids, operation_ids;

static int initialize(lookup_function *lookup, int initial_device, void *data)
{
	const struct {
		int number;
		void *function;
	} callbacks[] = {
		{8, &tool.target},	     {9, &tool.data_op},
		{10, &tool.submit},	     {12, &tool.device_initialize},
		{13, &tool.device_finalize}, {14, &tool.device_load},
		{33, &tool.target_emi},	     {34, &tool.data_op_emi},
		{35, &tool.submit_emi},
	};
	int (*get_callback)(int number, void *function);

	(void)initial_device, (void)data;
	*(void **)&get_callback = lookup("ompt_get_callback");
	*(void **)&tool.get_task_data = lookup("ompt_get_task_data");
	*(void **)&tool.get_target_task_data = lookup("ompt_get_target_task_data");
	for (size_t i = 0; get_callback && i < OMR_LENGTH(callbacks); i++)
		get_callback(callbacks[i].number, callbacks[i].function);
	return 0;
}

void omr_ompt_finish(void)
{
	if (atomic_exchange(&has_finished, true))
		return;
	state = ABSENT;
	for (int device = 0; tool.device_finalize && device < host_device; device++)
		tool.device_finalize(device);
}

/* libomp calls this after the tool's own finalizer, so the tool must hear no more. */
static void finalize(void *data)
{
	(void)data;
	has_finished = true;
	state = ABSENT;
}

/* A device has none of the entry points for tracing. */
static void *look_up_nothing(const char *name)
{
	(void)name;
	return NULL;
}

void omr_ompt_start(void (*connect)(void *), const char *const *device_types, uint32_t count)
{
	static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
	static struct {
		__typeof__(initialize) *initialize;
		__typeof__(finalize) *finalize;
		uint64_t data;
	} ours = {initialize, finalize, 0};

	if (state != UNKNOWN)
		return;
	pthread_mutex_lock(&starting);
	if (state == UNKNOWN) {
		host_device = (int)count;
		if (connect)
			connect(&ours);
		for (int device = 0; tool.device_initialize && device < host_device; device++)
			tool.device_initialize(device, device_types[device],
					       (void *)device_types[device], look_up_nothing, NULL);
		state = tool.target || tool.target_emi || tool.data_op || tool.data_op_emi ||
					tool.submit || tool.submit_emi
				? ACTIVE
				: ABSENT;
	}
	pthread_mutex_unlock(&starting);
}

bool omr_ompt_is_active(void)
{
	return state == ACTIVE;
}

bool omr_ompt_may_be_active(void)
{
	return state != ABSENT;
}

void omr_ompt_report_image(uint32_t device, const struct omr_span *code)
{
	if (!has_finished && tool.device_load)
		tool.device_load((int)device, NULL, 0, NULL, code->size, (void *)code->address,
				 NULL, 0);
}

static void call_target(struct omr_ompt_region *region, int scope)
{
	if (tool.target_emi)
		tool.target_emi(region->kind, scope, region->device, region->task,
				region->target_task, &region->data, region->caller);
	else if (tool.target)
		tool.target(region->kind, scope, region->device, region->task, region->data,
			    region->caller);
}

void omr_ompt_begin_region(struct omr_ompt_region *region, enum omr_construct_kind kind)
{
	if (state != ACTIVE)
		return;
	region->kind = (int)kind + 1; /* both list the kinds in one order */
	region->task = tool.get_task_data ? tool.get_task_data() : NULL;
	region->target_task = tool.get_target_task_data ? tool.get_target_task_data() : NULL;
	region->data = tool.target_emi ? 0 : ++region_ids;
	call_target(region, SCOPE_BEGIN);
}

struct side {
	uint64_t address;
	int device;
};

static void call_data_op(struct omr_ompt_region *region, int scope, int kind, struct side from,
			 struct side to, uint64_t size)
{
	if (state != ACTIVE)
		return;
	if (tool.data_op_emi)
		tool.data_op_emi(scope, region->target_task, &region->data, &region->operation_id,
				 kind, (void *)from.address, from.device, (void *)to.address,
				 to.device, size, region->caller);
	else if (tool.data_op && scope == SCOPE_BEGIN)
		tool.data_op(region->data, ++operation_ids, kind, (void *)from.address, from.device,
			     (void *)to.address, to.device, size, region->caller);
}

static void call_for_operation(struct omr_ompt_region *region, int scope,
			       const struct omr_operation *operation)
{
	struct side host = {operation->host, host_device},
		    device = {operation->device, region->device};
	int kind = (int)operation->kind;

	if (kind == OMR_OPERATION_ALLOCATE && scope == SCOPE_BEGIN)
		device.address = 0;
	if (kind == OMR_OPERATION_RELEASE)
		call_data_op(region, scope, kind, device, (struct side){0, NO_DEVICE}, 0);
	else if (kind == OMR_OPERATION_DOWNLOAD)
		call_data_op(region, scope, kind, device, host, operation->size);
	else
		call_data_op(region, scope, kind, host, device, operation->size);
}

void omr_ompt_begin_operation(struct omr_ompt_region *region, const struct omr_operation *operation)
{
	call_for_operation(region, SCOPE_BEGIN, operation);
}

void omr_ompt_end_operation(struct omr_ompt_region *region, const struct omr_operation *operation)
{
	call_for_operation(region, SCOPE_END, operation);
}

void omr_ompt_report_operation(struct omr_ompt_region *region,
			       const struct omr_operation *operation)
{
	call_for_operation(region, SCOPE_BEGIN, operation);
	call_for_operation(region, SCOPE_END, operation);
}

void omr_ompt_report_copy(uint32_t from_device, uint64_t from, uint32_t to_device, uint64_t to,
			  uint64_t size, const void *caller)
{
	struct omr_ompt_region none = {.caller = caller};

	for (int scope = SCOPE_BEGIN; scope <= SCOPE_END; scope++)
		call_data_op(&none, scope, OMR_OPERATION_DOWNLOAD,
			     (struct side){from, (int)from_device},
			     (struct side){to, (int)to_device}, size);
}

static void call_submit(struct omr_ompt_region *region, int scope, const Omr__Launch *launch)
{
	unsigned teams;

	if (!launch)
		return;
	teams = launch->teams[0] < 0 ? 1 : (unsigned)launch->teams[0];
	if (tool.submit_emi)
		tool.submit_emi(scope, &region->data, &region->operation_id, teams);
	else if (tool.submit && scope == SCOPE_BEGIN)
		tool.submit(region->data, ++operation_ids, teams);
}

static void report_operations(struct omr_ompt_region *region, enum omr_operation_kind last)
{
	const omr_operation_list *list = &region->operations;

	while (region->reported < list->count && list->at[region->reported].kind <= last)
		omr_ompt_report_operation(region, &list->at[region->reported++]);
}

void omr_ompt_enter(struct omr_ompt_region *region, const Omr__Launch *launch)
{
	report_operations(region, OMR_OPERATION_UPLOAD);
	if (state == ACTIVE)
		call_submit(region, SCOPE_BEGIN, launch);
}

void omr_ompt_end_region(struct omr_ompt_region *region, const Omr__Launch *launch)
{
	if (state != ACTIVE)
		return;
	call_submit(region, SCOPE_END, launch);
	report_operations(region, OMR_OPERATION_RELEASE);
	call_target(region, SCOPE_END);
}
