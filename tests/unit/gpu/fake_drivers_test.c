/* The fake drivers notice a broken rule. Otherwise a log without violations would mean nothing. */
#include <cuda.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdlib.h>

#include "tests/unit/gpu/driver_log.h"
#include "tests/unit/unit.h"

static void cuda_wants_a_context_live_memory_and_no_leak(UNUSED void **state)
{
	CUdeviceptr memory, leaked;
	CUcontext context;
	CUstream stream;

	clear_log();
	cuInit(0);
	assert_int_equal(cuMemAlloc(&memory, 8), CUDA_ERROR_INVALID_CONTEXT);
	assert_logged("without a current context");

	clear_log();
	cuDevicePrimaryCtxRetain(&context, 0);
	cuCtxSetCurrent(context);
	cuStreamCreate(&stream, 0);
	cuMemAlloc(&memory, 8);
	cuMemAlloc(&leaked, 8);
	cuMemcpyDtoDAsync(leaked, memory, 8, stream);
	assert_no_violation();

	assert_int_equal(cuMemcpyHtoDAsync(memory + 1, "12345678", 8, stream),
			 CUDA_ERROR_INVALID_VALUE);
	assert_logged("outside live device memory");
	cuMemFree(memory);
	cuStreamSynchronize(stream);
	assert_logged("cannot reach 8 bytes");
	cuMemFree(memory);
	assert_logged("freeing what was not allocated");
	cuStreamDestroy(stream);
	cuDevicePrimaryCtxRelease(0);
	assert_logged("\"leaks\":1,");
}

static hsa_status_t keep_last(hsa_agent_t agent, void *gpu)
{
	*(hsa_agent_t *)gpu = agent;
	return HSA_STATUS_SUCCESS;
}

static void send_barrier(hsa_queue_t *queue, hsa_signal_t done, bool header_last)
{
	uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
	volatile hsa_barrier_and_packet_t *packet = queue->base_address;

	if (header_last)
		packet[index].completion_signal.handle = done.handle;
	packet[index].header = HSA_PACKET_TYPE_BARRIER_AND;
	if (!header_last)
		packet[index].completion_signal.handle = done.handle;
	hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
}

static void hsa_wants_the_header_last_and_signals_left_alone(UNUSED void **state)
{
	hsa_queue_t *queue;
	hsa_signal_t done;
	hsa_agent_t gpu;

	clear_log();
	setenv("FAKE_WATCH_PACKETS", "1", 1);
	hsa_init();
	hsa_iterate_agents(keep_last, &gpu);
	hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &queue);
	hsa_signal_create(2, 0, NULL, &done);
	send_barrier(queue, done, true);
	assert_no_violation();

	send_barrier(queue, done, false);
	assert_logged("written after its header");
	hsa_signal_store_screlease(done, 2);
	assert_logged("resetting a signal that work still needs");
	hsa_amd_memory_async_copy(&gpu, gpu, &done, gpu, 8, 0, NULL, done);
	assert_logged("cannot reach 8 bytes");

	hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, 1, HSA_WAIT_STATE_BLOCKED);
	hsa_signal_destroy(done);
	hsa_queue_destroy(queue);
	hsa_shut_down();
	assert_logged("\"leaks\":0,");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cuda_wants_a_context_live_memory_and_no_leak),
		cmocka_unit_test(hsa_wants_the_header_last_and_signals_left_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
