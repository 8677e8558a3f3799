#include "client/runtime/deferral/request_effects.h"

enum omr_request_effect omr_request_effect_of(const Omr__Request *request)
{
	switch (request->body_case) {
	case OMR__REQUEST__BODY_CONSTRUCT:
		if (request->construct->kind == OMR__CONSTRUCT__KIND__EXIT)
			return OMR_EFFECT_NONE;
		return request->construct->launch ? OMR_EFFECT_OUTCOME : OMR_EFFECT_STATE;
	case OMR__REQUEST__BODY_ALLOCATE:
	case OMR__REQUEST__BODY_RELEASE:
	case OMR__REQUEST__BODY_DISASSOCIATE:
	case OMR__REQUEST__BODY_UNLOAD:
		return OMR_EFFECT_NONE;
	case OMR__REQUEST__BODY_SEND:
	case OMR__REQUEST__BODY_RECEIVE:
		return OMR_EFFECT_OUTCOME;
	default:
		return OMR_EFFECT_STATE;
	}
}

static uint64_t bytes_in(Omr__Span *const *spans, size_t count)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes += spans[i]->size * (spans[i]->repeats + 1);
	return bytes;
}

struct omr_backlog_work omr_request_work_of(const Omr__Request *request)
{
	struct omr_backlog_work work = {request->id, .bytes = request->upload_size};

	switch (request->body_case) {
	case OMR__REQUEST__BODY_CONSTRUCT:
		work.launches = request->construct->launch;
		if (work.launches) {
			work.image = request->construct->launch->image;
			work.symbol = request->construct->launch->symbol;
			work.trip_count = request->construct->launch->trip_count;
		}
		break;
	case OMR__REQUEST__BODY_UNLOAD:
		work.unloads = true;
		work.image = request->unload->image;
		break;
	case OMR__REQUEST__BODY_LOAD:
		/* An image is not device data, and the program waits for it anyway. */
		work.bytes = 0;
		break;
	case OMR__REQUEST__BODY_COPY:
		work.bytes = bytes_in(request->copy->to, request->copy->n_to);
		break;
	case OMR__REQUEST__BODY_RECEIVE:
		work.bytes = bytes_in(request->receive->spans, request->receive->n_spans);
		break;
	case OMR__REQUEST__BODY_FILL:
		work.bytes = request->fill->size;
		break;
	default:
		break;
	}
	return work;
}
