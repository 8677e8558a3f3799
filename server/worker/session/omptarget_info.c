#include "server/worker/session/omptarget_info.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/util/source_location.h"
#include "server/worker/session/events.h"

#define ADDRESS "0x%016" PRIx64

enum info_bit {
	ARGUMENTS = 0x1,
	MAPPING_EXISTS = 0x2,
	TABLE = 0x4,
	MAPPING_CHANGED = 0x8,
	LAUNCH = 0x10,
	TRANSFER = 0x20,
	EMPTY_MAPPING = 0x40,
};

struct count_text {
	char text[24];
};

/* These are global, since the `log` that a backend calls has no context. */
static uint32_t wanted, device_number;
static bool to_standard_output; /* stock libomptarget prints a requested table there */

void omr_omptarget_info_begin(const struct omr_worker *worker)
{
	wanted = worker->request->info;
	device_number = worker->settings.device_number;
	to_standard_output = worker->request->body_case == OMR__REQUEST__BODY_SHOW_TABLE;
}

static void vprint_line(const char *prefix, const char *format, va_list args)
{
	char line[2048];
	int used = snprintf(line, sizeof(line), "%s device %u info: ", prefix, device_number);

	vsnprintf(line + used, sizeof(line) - (size_t)used, format, args);
	if (to_standard_output)
		printf("%s\n", line);
	else
		omr_events_send_text(OMR__EVENT__BODY_INFO, line);
}

OMR_PRINTF(1, 2) static void print_line(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vprint_line("omptarget", format, args);
	va_end(args);
}

void omr_omptarget_info_log(enum omr_log_level level, const char *format, ...)
{
	char line[2048];
	va_list args;

	va_start(args, format);
	if (level == OMR_LOG_NOTICE) {
		vsnprintf(line, sizeof(line), format, args);
		omr_events_send_text(OMR__EVENT__BODY_NOTICE, line);
	} else if (wanted & LAUNCH) {
		vprint_line("\"PluginInterface\"", format, args);
	}
	va_end(args);
}

static struct omr_short_string or_else(struct omr_short_string string, const char *otherwise)
{
	if (!string.text[0])
		snprintf(string.text, sizeof(string.text), "%s", otherwise);
	return string;
}

static struct omr_short_string name_of(const char *name)
{
	return or_else(omr_source_expression(name), "unknown");
}

/* Returns the location without its directories, as stock libomptarget shows it. */
static struct omr_short_string short_location(struct omr_short_string location)
{
	const char *slash = strrchr(location.text, '/');

	if (slash)
		memmove(location.text, slash + 1, strlen(slash));
	return or_else(location, "unknown:0:0");
}

static struct count_text references_text(const struct omr_entry *entry, uint64_t references)
{
	struct count_text count = {"INF"};

	if (omr_entry_is_counted(entry))
		snprintf(count.text, sizeof(count.text), "%" PRIu64, references);
	return count;
}

static const char *map_type_of(uint32_t flags, uint64_t size)
{
	static const char *const motions[] = {"alloc", "to", "from", "tofrom"};
	uint32_t motion = flags & (OMR_MAP_TO | OMR_MAP_FROM);

	if (motion)
		return motions[motion];
	if (flags & OMR_MAP_PRIVATE)
		return "private";
	if (flags & OMR_MAP_LITERAL)
		return "firstprivate";
	if (flags & OMR_MAP_ATTACH)
		return "attach";
	return flags & (OMR_MAP_TARGET_PARAM | OMR_MAP_RETURN_PARAM) && size == 0 ? "use_address"
										  : "alloc";
}

void omr_omptarget_info_construct(const struct omr_construct *construct)
{
	static const char *const actions[] = {
		[OMR_CONSTRUCT_TARGET] = "Entering OpenMP kernel",
		[OMR_CONSTRUCT_ENTER] = "Entering OpenMP data region with being_mapper",
		[OMR_CONSTRUCT_EXIT] = "Exiting OpenMP data region with end_mapper",
		[OMR_CONSTRUCT_UPDATE] =
			"Updating data within the OpenMP data region with update_mapper",
	};

	if (!(wanted & ARGUMENTS) || construct->kind >= OMR_LENGTH(actions))
		return;
	print_line("%s at %s with %zu arguments:", actions[construct->kind],
		   short_location(omr_source_location(construct->location)).text, construct->count);
	for (size_t i = 0; i < construct->count; i++) {
		const struct omr_item *item = &construct->items[i];

		print_line("%s(%s)[%" PRIu64 "] %s", map_type_of(item->flags, item->host.size),
			   name_of(item->name).text, omr_span_bytes(&item->host),
			   item->flags & OMR_MAP_IMPLICIT ? "(implicit)" : "");
	}
}

static void report_existing(const struct omr_entry *entry, uint64_t references, uint64_t holds,
			    const char *change, bool named)
{
	print_line("Mapping exists with HstPtrBegin=" ADDRESS ", TgtPtrBegin=" ADDRESS
		   ", Size=%" PRIu64 ", DynRefCount=%s%s, HoldRefCount=%" PRIu64 "%s%s%s",
		   entry->host.begin, entry->device, entry->host.end - entry->host.begin,
		   references_text(entry, references).text, entry->visit.counted ? change : "",
		   holds, entry->visit.held ? change : "", named ? ", Name=" : "",
		   named ? name_of(entry->name).text : "");
}

static void report_transfers(const omr_transfer_list *transfers, bool to_device)
{
	for (size_t i = 0; (wanted & TRANSFER) && i < transfers->count; i++) {
		const struct omr_transfer *transfer = &transfers->at[i];
		uint64_t host = transfer->host.address;
		uint64_t device = omr_entry_translate(transfer->entry, host);

		print_line("Copying data from %s, %sPtr=" ADDRESS ", %sPtr=" ADDRESS
			   ", Size=%" PRIu64 ", Name=%s",
			   to_device ? "host to device" : "device to host",
			   to_device ? "Hst" : "Tgt", to_device ? host : device,
			   to_device ? "Tgt" : "Hst", to_device ? device : host,
			   omr_span_bytes(&transfer->host), name_of(transfer->entry->name).text);
	}
}

static void report_unmatched(const struct omr_plan *plan, const struct omr_construct *construct)
{
	for (size_t i = 0; (wanted & EMPTY_MAPPING) && i < construct->count; i++) {
		const struct omr_item *item = &construct->items[i];

		if (!plan->matches.at[i] &&
		    (item->flags & (OMR_MAP_TARGET_PARAM | OMR_MAP_RETURN_PARAM)) &&
		    !(item->flags & OMR_MAP_LITERAL))
			print_line("variable %s does not have a valid device counterpart",
				   name_of(item->name).text);
	}
}

static bool enters(const struct omr_construct *construct)
{
	return construct->kind == OMR_CONSTRUCT_TARGET || construct->kind == OMR_CONSTRUCT_ENTER;
}

void omr_omptarget_info_entering(const struct omr_plan *plan, const struct omr_construct *construct)
{
	for (size_t i = 0; wanted && enters(construct) && i < plan->visited.count; i++) {
		const struct omr_entry *entry = plan->visited.at[i];
		/* The entry's own counts are those after the whole construct. */
		uint64_t references = entry->visit.references + entry->visit.counted;
		uint64_t holds = entry->visit.holds + entry->visit.held;

		if (entry->visit.created && (wanted & MAPPING_CHANGED))
			print_line("Creating new map entry with HstPtrBase=" ADDRESS
				   ", HstPtrBegin=" ADDRESS ", TgtAllocBegin=" ADDRESS
				   ", TgtPtrBegin=" ADDRESS ", Size=%" PRIu64
				   ", DynRefCount=%" PRIu64 ", HoldRefCount=%" PRIu64 ", Name=%s",
				   entry->base, entry->host.begin, entry->device, entry->device,
				   entry->host.end - entry->host.begin,
				   entry->origin == OMR_ORIGIN_IMPLIED ? 1 : references, holds,
				   name_of(entry->name).text);
		else if (!entry->visit.created && (wanted & MAPPING_EXISTS))
			report_existing(entry, references, holds, " (incremented)", true);
	}
	report_transfers(&plan->uploads, true);
	report_unmatched(plan, construct);
}

void omr_omptarget_info_leaving(const struct omr_plan *plan, const struct omr_construct *construct)
{
	const omr_entry_list *visited = &plan->visited;

	if (!wanted || construct->kind == OMR_CONSTRUCT_ENTER)
		return;
	for (size_t i = 0; (wanted & MAPPING_EXISTS) && i < visited->count; i++)
		report_existing(visited->at[i], visited->at[i]->references, visited->at[i]->holds,
				visited->at[i]->visit.leaving ? " (decremented, delayed deletion)"
							      : " (decremented)",
				false);
	report_transfers(&plan->downloads, false);
	for (size_t i = 0; (wanted & MAPPING_CHANGED) && i < visited->count; i++) {
		const struct omr_entry *entry = visited->at[i];

		if (entry->visit.leaving)
			print_line("Removing map entry with HstPtrBegin=" ADDRESS
				   ", TgtPtrBegin=" ADDRESS ", Size=%" PRIu64 ", Name=%s",
				   entry->host.begin, entry->device,
				   entry->host.end - entry->host.begin, name_of(entry->name).text);
	}
}

void omr_omptarget_info_show_table(const struct omr_worker *worker, const char *location)
{
	struct omr_entry *entry = omr_table_next(&worker->table, NULL);

	if (!entry) {
		print_line("OpenMP Host-Device pointer mappings table empty");
		return;
	}
	print_line("OpenMP Host-Device pointer mappings after block at %s:",
		   short_location(omr_source_location(location)).text);
	print_line("%-18s %-18s %s %s %s %s", "Host Ptr", "Target Ptr", "Size (B)", "DynRefCount",
		   "HoldRefCount", "Declaration");
	for (; entry; entry = omr_table_next(&worker->table, entry))
		print_line(ADDRESS " " ADDRESS " %-8" PRIu64 " %-11s %-12" PRIu64 " %s at %s",
			   entry->host.begin, entry->device, entry->host.end - entry->host.begin,
			   references_text(entry, entry->references).text, entry->holds,
			   name_of(entry->name).text,
			   short_location(omr_source_declaration(entry->name)).text);
}

void omr_omptarget_info_table(const struct omr_worker *worker)
{
	if (wanted & TABLE)
		omr_omptarget_info_show_table(worker, worker->location);
}
