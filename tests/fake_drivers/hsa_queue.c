/*
 * The fake libhsa-runtime64: signals, queues and copies.
 *
 * Work runs only when somebody waits or keeps asking, and then the newest piece
 * that nothing holds back goes first, so a missing dependency shows.
 */
#include <stdlib.h>
#include <sys/mman.h>

#include "tests/fake_drivers/hsa_state.h"

enum {
	LOADS_PER_STEP = 3,
	MAX_DEPENDENCIES = 5,
};

struct signal {
	hsa_signal_value_t value;
	unsigned loads;
	struct queue *doorbell_of;
};

struct queue {
	hsa_queue_t shared;
	uint64_t write_index, read_index;
	void (*on_error)(hsa_status_t, hsa_queue_t *, void *);
	void *context;
	struct work *last; /* its newest packet that has not run */
};

struct work {
	void (*run)(struct work *work);
	hsa_signal_t dependencies[MAX_DEPENDENCIES], completion;
	struct work *successor; /* the next packet of the same queue */
	bool held;		/* by the packet before */

	struct queue *queue;
	hsa_kernel_dispatch_packet_t packet;
	uint64_t to, from, size;
	hsa_amd_signal_handler handler;
	void *context;
	LIST_ENTRY(work) link;
};

static LIST_HEAD(, work) pending; /* newest first */
static bool faulted;

static struct signal *signal_of(hsa_signal_t handle)
{
	return (struct signal *)handle.handle;
}

static struct work *add_work(struct work work)
{
	struct work *entry = zeroed(sizeof(*entry));

	*entry = work;
	LIST_INSERT_HEAD(&pending, entry, link);
	return entry;
}

static bool can_run(const struct work *work)
{
	for (int i = 0; i < MAX_DEPENDENCIES; i++)
		if (work->dependencies[i].handle && signal_of(work->dependencies[i])->value)
			return false;
	return !work->held;
}

static bool run_one(void)
{
	struct work *work;

	LIST_FOREACH(work, &pending, link)
		if (can_run(work))
			break;
	if (!work || faulted)
		return false;
	LIST_REMOVE(work, link);
	if (work->run)
		work->run(work);
	if (work->completion.handle && !faulted)
		signal_of(work->completion)->value--;
	if (work->successor)
		work->successor->held = false;
	if (work->queue && work->queue->last == work)
		work->queue->last = NULL;
	free(work);
	return true;
}

static bool is_in_use(hsa_signal_t signal)
{
	struct work *work;

	LIST_FOREACH(work, &pending, link)
		if (work->completion.handle == signal.handle ||
		    work->dependencies[0].handle == signal.handle)
			break;
	return work;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t initial, uint32_t consumer_count,
			       const hsa_agent_t *consumers, hsa_signal_t *signal)
{
	ENTER();
	signal->handle = (uintptr_t)new_object(sizeof(struct signal));
	signal_of(*signal)->value = initial;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t initial, uint32_t consumer_count,
				   const hsa_agent_t *consumers, uint64_t attributes,
				   hsa_signal_t *signal)
{
	return hsa_signal_create(initial, consumer_count, consumers, signal);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t signal)
{
	ENTER();
	if (rule(!is_in_use(signal), "destroying a signal that work still needs"))
		delete_object(signal_of(signal));
	return HSA_STATUS_SUCCESS;
}

hsa_signal_value_t hsa_signal_load_scacquire(hsa_signal_t signal)
{
	if (++signal_of(signal)->loads % LOADS_PER_STEP == 0 && !ignores_queries())
		run_one();
	return signal_of(signal)->value;
}

/* Every caller waits for 0. */
hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition,
					     hsa_signal_value_t value, uint64_t timeout,
					     hsa_wait_state_t state)
{
	while (signal_of(signal)->value > 0 && run_one())
		continue;
	if (!rule(signal_of(signal)->value <= 0 || faulted, "waiting for ever"))
		abort();
	return signal_of(signal)->value;
}

void hsa_signal_subtract_screlease(hsa_signal_t signal, hsa_signal_value_t value)
{
	signal_of(signal)->value -= value;
}

static void call_handler(struct work *work)
{
	work->handler(0, work->context);
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t condition,
					  hsa_signal_value_t value, hsa_amd_signal_handler handler,
					  void *context)
{
	add_work((struct work){call_handler, {signal}, .handler = handler, .context = context});
	return HSA_STATUS_SUCCESS;
}

static void run_copy(struct work *work)
{
	if (injected("copy engine"))
		signal_of(work->completion)->value = 0;
	else if (can_copy(work->to, work->from, work->size))
		copy_now(work->to, work->from, work->size);
}

hsa_status_t hsa_amd_memory_async_copy(void *to, hsa_agent_t to_agent, const void *from,
				       hsa_agent_t from_agent, size_t size, uint32_t count,
				       const hsa_signal_t *dependencies, hsa_signal_t completion)
{
	struct work work = {run_copy, .completion = completion, .to = (uintptr_t)to,
			    .from = (uintptr_t)from, .size = size};

	ENTER();
	if (!rule(!count == !dependencies && count <= MAX_DEPENDENCIES, "a bad list of signals") ||
	    !can_copy(work.to, work.from, size))
		return HSA_STATUS_ERROR_INVALID_ARGUMENT;
	for (uint32_t i = 0; dependencies && i < count; i++)
		work.dependencies[i] = dependencies[i];
	/* As in the runtime, an empty copy leaves its signal alone. */
	if (size)
		add_work(work);
	return HSA_STATUS_SUCCESS;
}

static void run_dispatch(struct work *work)
{
	if (play_dispatch(&work->packet))
		return;
	faulted = true;
	if (setting("FAKE_FAULT_IS_TRAP", 0))
		work->queue->on_error(HSA_STATUS_ERROR_EXCEPTION, &work->queue->shared,
				      work->queue->context);
	else
		report_memory_fault();
}

static hsa_kernel_dispatch_packet_t *packet_at(const struct queue *queue, uint64_t index)
{
	return (hsa_kernel_dispatch_packet_t *)queue->shared.base_address +
	       index % queue->shared.size;
}

static void take_packet(struct queue *queue)
{
	hsa_kernel_dispatch_packet_t *packet = packet_at(queue, queue->read_index++);
	uint8_t type = (uint8_t)packet->header;
	struct work work = {.completion = packet->completion_signal,
			    .held = queue->last,
			    .queue = queue,
			    .packet = *packet};
	struct work *added;

	if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH) {
		work.run = run_dispatch;
		count_queued_kernel();
	} else if (rule(type == HSA_PACKET_TYPE_BARRIER_AND, "a packet of type %u", type)) {
		memcpy(work.dependencies,
		       (char *)packet + offsetof(hsa_barrier_and_packet_t, dep_signal),
		       sizeof(work.dependencies));
	}
	added = add_work(work);
	if (queue->last)
		queue->last->successor = added;
	queue->last = added;
	packet->header = HSA_PACKET_TYPE_INVALID;
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value)
{
	struct queue *queue = signal_of(signal)->doorbell_of;

	if (!queue) {
		rule(!is_in_use(signal), "resetting a signal that work still needs");
		signal_of(signal)->value = value;
		return;
	}
	stop_watching();
	if (rule((uint64_t)value < queue->write_index,
		 "ringing for a packet that was not reserved"))
		while (queue->read_index <= (uint64_t)value)
			take_packet(queue);
}

void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value)
{
	hsa_signal_store_screlease(signal, value);
}

static size_t ring_size(const hsa_queue_t *queue)
{
	return queue->size * sizeof(hsa_kernel_dispatch_packet_t);
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
			      void (*on_error)(hsa_status_t, hsa_queue_t *, void *), void *context,
			      uint32_t scratch, uint32_t shared_memory, hsa_queue_t **out)
{
	struct signal *doorbell;
	struct queue *queue;

	ENTER();
	if (!size || (size & (size - 1)) || agent.handle < FIRST_GPU) {
		rule(false, "a bad queue");
		return HSA_STATUS_ERROR_INVALID_ARGUMENT;
	}
	if (!start_as_rocr())
		return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
	queue = new_object(sizeof(*queue));
	doorbell = zeroed(sizeof(*doorbell));
	doorbell->doorbell_of = queue;
	*queue = (struct queue){{.size = size, .doorbell_signal = {(uintptr_t)doorbell}},
				.on_error = on_error,
				.context = context};
	queue->shared.base_address = mmap(NULL, ring_size(&queue->shared), PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (uint32_t i = 0; i < size; i++)
		packet_at(queue, i)->header = HSA_PACKET_TYPE_INVALID;
	record("opened", json_pack("{sI}", "device", (json_int_t)agent.handle - FIRST_GPU));
	*out = &queue->shared;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *queue)
{
	ENTER();
	if (!rule(!((struct queue *)queue)->last, "destroying a queue that holds packets"))
		return HSA_STATUS_ERROR_INVALID_QUEUE;
	munmap(queue->base_address, ring_size(queue));
	free(signal_of(queue->doorbell_signal));
	delete_object(queue);
	return HSA_STATUS_SUCCESS;
}

uint64_t hsa_queue_add_write_index_relaxed(const hsa_queue_t *shared, uint64_t count)
{
	struct queue *queue = (struct queue *)shared;

	if (setting("FAKE_WATCH_PACKETS", 0))
		watch_packet(packet_at(queue, queue->write_index));
	queue->write_index += count;
	return queue->write_index - count;
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *queue)
{
	return ((const struct queue *)queue)->read_index;
}

hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t *queue, int enable)
{
	return admit(__func__);
}

/* Every kernel takes a millisecond. */
hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t agent, hsa_signal_t signal,
						 hsa_amd_profiling_dispatch_time_t *time)
{
	ENTER();
	rule(!signal_of(signal)->value, "timing a kernel that has not ended");
	*time = (hsa_amd_profiling_dispatch_time_t){.end = TICKS_PER_SECOND / 1000};
	return HSA_STATUS_SUCCESS;
}
