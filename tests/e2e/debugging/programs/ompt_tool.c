// An OMPT tool that prints the device events of its own program. -DEMI=1 takes those forms.
// Addresses are printed as the order in which they first appeared.
#include <omp-tools.h>
#include <omp.h>
#include <stdio.h>

#ifndef EMI
#define EMI 0
#endif

static ompt_id_t current; // the id of the region that is running, or 0

static int number_of(const void *address)
{
	static const void *seen[100];
	int i = 1;

	while (address && seen[i] && seen[i] != address)
		i++;
	seen[i] = address ? address : seen[i];
	return address ? i : 0;
}

static void on_initialize(int device, const char *type, ompt_device_t *handle,
			  ompt_function_lookup_t lookup, const char *documentation)
{
	printf("initialize %d\n", device);
}

static void on_finalize(int device)
{
	printf("finalize %d\n", device);
}

static void on_load(int device, const char *file, int64_t offset, void *in_file, size_t size,
		    void *host, void *on_device, uint64_t module)
{
	printf("load %d %d\n", device, size > 0);
}

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t scope, int device,
		      ompt_data_t *task, ompt_id_t id, const void *caller)
{
	current = scope == ompt_scope_begin ? id : 0;
	printf("target kind=%d scope=%d device=%d %d\n", kind, scope, device, task && caller);
}

static void on_data(ompt_id_t region, ompt_id_t id, ompt_target_data_op_t kind, void *from,
		    int from_device, void *to, int to_device, size_t size, const void *caller)
{
	// A device may reuse an address, so only the host's are numbered.
	printf("data kind=%d own=%d %d:%d to %d:%d size=%zu\n", kind, region == current,
	       from_device, from_device == 4 ? number_of(from) : !!from, to_device,
	       to_device == 4 ? number_of(to) : !!to, size);
}

static void on_submit(ompt_id_t region, ompt_id_t id, unsigned teams)
{
	printf("submit own=%d teams=%u\n", region == current, teams);
}

static void on_target_emi(ompt_target_t kind, ompt_scope_endpoint_t scope, int device,
			  ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *data,
			  const void *caller)
{
	static ompt_id_t regions;

	if (scope == ompt_scope_begin)
		data->value = ++regions;
	on_target(kind, scope, device, task, data->value, caller);
}

static void on_data_emi(ompt_scope_endpoint_t scope, ompt_data_t *target_task, ompt_data_t *data,
			ompt_id_t *id, ompt_target_data_op_t kind, void *from, int from_device,
			void *to, int to_device, size_t size, const void *caller)
{
	printf("scope=%d ", scope);
	on_data(data ? data->value : 0, 0, kind, from, from_device, to, to_device, size, caller);
}

static void on_submit_emi(ompt_scope_endpoint_t scope, ompt_data_t *data, ompt_id_t *id,
			  unsigned teams)
{
	printf("scope=%d ", scope);
	on_submit(data->value, 0, teams);
}

static int start(ompt_function_lookup_t lookup, int host, ompt_data_t *data)
{
	ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");

	set(ompt_callback_device_initialize, (ompt_callback_t)on_initialize);
	set(ompt_callback_device_finalize, (ompt_callback_t)on_finalize);
	set(ompt_callback_device_load, (ompt_callback_t)on_load);
	set(EMI ? ompt_callback_target_emi : ompt_callback_target,
	    EMI ? (ompt_callback_t)on_target_emi : (ompt_callback_t)on_target);
	set(EMI ? ompt_callback_target_data_op_emi : ompt_callback_target_data_op,
	    EMI ? (ompt_callback_t)on_data_emi : (ompt_callback_t)on_data);
	set(EMI ? ompt_callback_target_submit_emi : ompt_callback_target_submit,
	    EMI ? (ompt_callback_t)on_submit_emi : (ompt_callback_t)on_submit);
	printf("never %d %d %d\n",
	       set(ompt_callback_target_map, (ompt_callback_t)on_finalize) == ompt_set_never,
	       set(ompt_callback_target_map_emi, (ompt_callback_t)on_finalize) == ompt_set_never,
	       set(ompt_callback_device_unload, (ompt_callback_t)on_finalize) == ompt_set_never);
	return 1;
}

static void stop(ompt_data_t *data)
{
	puts("stop");
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
	static ompt_start_tool_result_t tool = {start, stop};

	return &tool;
}

int main(void)
{
	static double a[100], b[200], c[300];
	double *memory;

#pragma omp target map(to : a) map(from : b) map(tofrom : c)
	b[0] = c[0] = a[0];
#pragma omp target enter data map(to : a) map(alloc : b)
#pragma omp target teams distribute num_teams(3)
	for (int i = 0; i < 100; i++)
		b[i] = a[i];
#pragma omp target update from(b[0 : 50])
#pragma omp target update to(a[10 : 20])
#pragma omp target exit data map(release : a) map(from : b)
#pragma omp target data map(tofrom : c) device(1)
	c[1]++;
	memory = omp_target_alloc(sizeof(a), 0);
	omp_target_memcpy(memory, a, sizeof(a), 0, 0, 0, 4);
	omp_target_memcpy(b, memory, sizeof(a), 0, 0, 4, 0);
	omp_target_associate_ptr(b, memory, sizeof(a), 0, 0);
	omp_target_disassociate_ptr(b, 0);
	omp_target_free(memory, 0);
}
