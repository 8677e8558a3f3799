#include "server/worker/session/worker.h"

#include <inttypes.h>
#include <string.h>

#include "server/worker/session/pending_launches.h"
#include "server/worker/session/running_kernel.h"

bool omr_worker_expect(const struct omr_worker *worker, uint64_t upload_size, bool answers,
		       struct omr_error *err)
{
	if (worker->request->upload_size != upload_size)
		return omr_fail(err, OMR_ERR_INVALID,
				"the request carries %" PRIu64
				" bytes, but the server's plan for it needs %" PRIu64,
				worker->request->upload_size, upload_size);
	if (answers && !worker->request->wait)
		return omr_fail(err, OMR_ERR_INVALID,
				"the request has an answer, but does not wait for it");
	return true;
}

bool omr_worker_label(const struct omr_worker *worker, uint32_t label, const char **text,
		      struct omr_error *err)
{
	if (label > worker->labels.count)
		return omr_fail(err, OMR_ERR_INVALID, "label %u has not been defined", label);
	*text = label ? worker->labels.at[label - 1] : NULL;
	return true;
}

static bool read_device(void *context, void *to, uint64_t from, size_t size, uint64_t following,
			struct omr_error *err)
{
	const struct omr_worker *worker = context;

	return worker->backend->read(to, from, size, following, err);
}

static bool write_device(void *context, uint64_t to, const void *from, size_t size,
			 struct omr_error *err)
{
	const struct omr_worker *worker = context;

	return worker->backend->write(to, from, size, err);
}

bool omr_worker_upload(struct omr_worker *worker, struct omr_error *err)
{
	struct omr_span_memory device = {read_device, write_device, .context = worker};

	if (!omr_span_io_receive(&worker->framer, &worker->spans, &device, false, err))
		return false;
	omr_profiling_send_upload(&worker->profiling, worker->request);
	return true;
}

bool omr_worker_download(struct omr_worker *worker, struct omr_error *err)
{
	const ProtobufCBinaryData *host_hashes = &worker->request->host_hashes;
	struct omr_span_memory device = {read_device, write_device, .context = worker,
					 .view = worker->backend->view};

	/* The worker waits first, so that a kernel's output or fault precedes its data. */
	if (!omr_pending_launches_check(worker, true, err))
		return false;
	omr_profiling_send_download(&worker->profiling, worker->request);
	return omr_span_io_send(&worker->framer, &worker->spans, &device, host_hashes->data,
				host_hashes->len, err);
}

static char *append(char *at, const char *end, const char *text)
{
	size_t length = strnlen(text, (size_t)(end - at));

	return mempcpy(at, text, length);
}

/* This runs for every launch, so it only copies text. The broker formats the message if needed. */
void omr_worker_set_activity(struct omr_worker *worker, const char *activity, const char *subject)
{
	struct omr_channel_state *state = worker->framer.channel->state;
	char *at = state->worker.activity, *end = at + sizeof(state->worker.activity) - 1;

	if (activity) {
		at = append(append(at, end, activity), end - sizeof(state->worker.activity) / 2,
			    subject);
		at = append(append(at, end, "\n"), end, worker->location ? worker->location : "");
	}
	*at = '\0';
	omr_running_kernel_activity_changed();
}
