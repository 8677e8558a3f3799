#include "client/reporter/trace.h"

#include "core/util/array.h"
#include "core/util/clock.h"

#define OPENING "{\"traceEvents\":[\n"

/* Viewers show only processes and threads. These made-up ids are above any that Linux uses. */
enum {
	NETWORK = 1 << 23,
	DEVICES,
	FIRST_TRACK,
};

struct row {
	uint32_t process, thread;
};

static struct row row_of(uint32_t device, enum omr_track track)
{
	return (struct row){track == OMR_TRACK_KERNELS ? DEVICES : NETWORK,
			    FIRST_TRACK + device * OMR_TRACK_COUNT + track};
}

static void put(struct omr_trace *trace, json_t *event)
{
	omr_report_file_write(&trace->output, trace->has_events ? ",\n" : OPENING, event,
			      JSON_COMPACT);
	trace->has_events |= event != NULL;
}

static json_t *time_stamp(const struct omr_trace *trace, uint64_t time)
{
	return omr_json_time(time - omr_min(time, trace->origin), OMR_MICROSECOND);
}

static void name_row(struct omr_trace *trace, struct row row, json_t *name)
{
	put(trace, json_pack("{ss ss si si s{so}}", "ph", "M", "name",
			     row.thread ? "thread_name" : "process_name", "pid", row.process, "tid",
			     row.thread, "args", "name", name));
}

static void put_slice(struct omr_trace *trace, struct row row, const char *category,
		      const struct omr_slice *slice, json_t *details)
{
	const struct omr_short_string *name = slice->name->text[0] ? slice->name : slice->location;

	put(trace,
	    json_pack("{ss so ss si si so so so}", "ph", "X", "name",
		      name->text[0] ? omr_json_string(name) : json_string(category), "cat",
		      category, "pid", row.process, "tid", row.thread, "ts",
		      time_stamp(trace, slice->begin), "dur",
		      omr_json_time(slice->end - slice->begin, OMR_MICROSECOND), "args", details));
}

static void start(struct omr_trace *trace, const struct omr_report_event *event)
{
	trace->origin = event->began;
	name_row(trace, (struct row){trace->process, 0},
		 event->name.text[0] ? omr_json_string(&event->name) : json_string("program"));
	name_row(trace, (struct row){NETWORK, 0}, json_string("link"));
	name_row(trace, (struct row){DEVICES, 0}, json_string("devices"));
}

static void name_tracks(struct omr_trace *trace, const struct omr_report_event *event)
{
	uint32_t device = event->device;
	struct omr_short_string title;

	snprintf(title.text, sizeof(title.text), "device %u: %s", device, event->name.text);
	name_row(trace, row_of(device, OMR_TRACK_UP), json_sprintf("to device %u", device));
	name_row(trace, row_of(device, OMR_TRACK_DOWN), json_sprintf("from device %u", device));
	name_row(trace, row_of(device, OMR_TRACK_KERNELS), omr_json_string(&title));
}

static void draw_on_thread(struct omr_trace *trace, const struct omr_report_event *event)
{
	struct omr_short_string name = {""};
	struct omr_slice slice = {event->began, event->time, 0, &name, &event->location};
	bool waits = event->kind == OMR_REPORT_EVENT_WAIT;

	if (waits)
		snprintf(name.text, sizeof(name.text), "wait: %s",
			 omr_wait_reasons[event->wait.reason].word);
	put_slice(trace, (struct row){trace->process, event->thread}, waits ? "wait" : "construct",
		  &slice, json_pack("{so}", "place", omr_json_string(&event->location)));
}

static void count_bytes(struct omr_trace *trace, const struct omr_report_event *event)
{
	put(trace, json_pack("{ss ss si so s{so so}}", "ph", "C", "name", "bytes", "pid", NETWORK,
			     "ts", time_stamp(trace, event->time), "args", "sent",
			     omr_json_count(event->totals.sent), "received",
			     omr_json_count(event->totals.received)));
}

void omr_trace_add(struct omr_trace *trace, const struct omr_report_event *event)
{
	if (!trace->output.file)
		return;
	switch (event->kind) {
	case OMR_REPORT_EVENT_START:
		start(trace, event);
		break;
	case OMR_REPORT_EVENT_DEVICE:
		name_tracks(trace, event);
		break;
	case OMR_REPORT_EVENT_CALL:
	case OMR_REPORT_EVENT_WAIT:
		draw_on_thread(trace, event);
		break;
	case OMR_REPORT_EVENT_TOTALS:
		count_bytes(trace, event);
		break;
	default:
		break;
	}
}

void omr_trace_draw(struct omr_trace *trace, uint32_t device, enum omr_track track,
		    const struct omr_slice *slice)
{
	static const char *const categories[] = {[OMR_TRACK_UP] = "upload",
						 [OMR_TRACK_DOWN] = "download",
						 [OMR_TRACK_KERNELS] = "kernel"};

	if (trace->output.file)
		put_slice(trace, row_of(device, track), categories[track], slice,
			  json_pack("{so so}", "place", omr_json_string(slice->location),
				    track == OMR_TRACK_KERNELS ? "launches" : "bytes",
				    omr_json_count(slice->amount)));
}

void omr_trace_finish(struct omr_trace *trace)
{
	omr_report_file_close(&trace->output, trace->has_events ? "\n]}\n" : OPENING "]}\n");
}
