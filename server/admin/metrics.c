#include "server/admin/metrics.h"

#include <inttypes.h>

#include "server/common/log.h"

#define PREFIX "omp_remote_"

struct page {
	FILE *out;
	const char *family; /* the metric that the next samples belong to */
};

static void begin(struct page *page, const char *family, const char *type, const char *help)
{
	page->family = family;
	fprintf(page->out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", family, help, family,
		type);
}

static void sample(const struct page *page, const char *label, const char *word, uint64_t value)
{
	fprintf(page->out, PREFIX "%s", page->family);
	if (label)
		fprintf(page->out, "{%s=\"%s\"}", label, word);
	fprintf(page->out, " %" PRIu64 "\n", value);
}

static void write_sessions(struct page *page, const struct omr_broker *broker)
{
	const struct omr_broker_session *session;
	uint64_t disconnected = 0;

	TAILQ_FOREACH(session, &broker->sessions, link)
		disconnected += omr_broker_session_is_disconnected(session);
	begin(page, "sessions", "gauge", "Sessions that exist now.");
	sample(page, "state", "connected",
	       broker->sessions_started - broker->sessions_ended - disconnected);
	sample(page, "state", "disconnected", disconnected);
	begin(page, "sessions_started_total", "counter", "Sessions that were admitted.");
	sample(page, NULL, NULL, broker->sessions_started);
	begin(page, "resumptions_total", "counter", "Times that a session got a new connection.");
	sample(page, NULL, NULL, broker->resumptions);
}

static void write_refusals(struct page *page, const struct omr_broker *broker,
			   const struct omr_session_stats *stats)
{
	static const char *const reasons[OMR_REFUSED_COUNT] = {
		[OMR_REFUSED_UNAUTHORISED] = "unauthorised",
		[OMR_REFUSED_INCOMPATIBLE] = "incompatible",
		[OMR_REFUSED_MAX_SESSIONS] = "max_sessions",
		[OMR_REFUSED_MAX_SESSIONS_PER_KEY] = "max_sessions_per_key",
		[OMR_REFUSED_STOPPING] = "stopping",
		[OMR_REFUSED_OTHERWISE] = "other",
	};
	uint64_t by_workers = 0;

	begin(page, "refusals_total", "counter", "Sessions and requests that were refused.");
	for (size_t i = 0; i < OMR_REFUSED_COUNT; i++)
		sample(page, "reason", reasons[i], broker->refusals[i]);
	for (size_t i = 0; i < broker->inventory.count; i++)
		by_workers += stats->devices[i].refusals;
	sample(page, "reason", "device_limit", by_workers);
}

/* Writes a sample's name and labels. A backend's name is a plain word, so it needs no escaping. */
static FILE *begin_device_sample(const struct page *page,
				 const struct omr_device_inventory *inventory, size_t i)
{
	fprintf(page->out, PREFIX "%s{device=\"%zu\",backend=\"%s\"} ", page->family, i,
		inventory->devices[i]->backend);
	return page->out;
}

static void write_devices(struct page *page, const struct omr_device_inventory *inventory,
			  const struct omr_session_device_stats *used)
{
	begin(page, "device_memory_capacity_bytes", "gauge", "The memory that a device has.");
	for (size_t i = 0; i < inventory->count; i++)
		fprintf(begin_device_sample(page, inventory, i), "%" PRIu64 "\n",
			inventory->devices[i]->memory);
	begin(page, "device_memory_bytes", "gauge", "Device memory that sessions have allocated.");
	for (size_t i = 0; i < inventory->count; i++)
		fprintf(begin_device_sample(page, inventory, i), "%" PRIu64 "\n", used[i].memory);
	begin(page, "launches_total", "counter", "Kernels that have finished.");
	for (size_t i = 0; i < inventory->count; i++)
		fprintf(begin_device_sample(page, inventory, i), "%" PRIu64 "\n", used[i].launches);
	begin(page, "kernel_seconds_total", "counter", "Their time, as measured on the device.");
	for (size_t i = 0; i < inventory->count; i++)
		fprintf(begin_device_sample(page, inventory, i), "%.9f\n",
			(double)used[i].kernel_nanoseconds / OMR_SECOND);
}

void omr_metrics_write(const struct omr_broker *broker, FILE *out)
{
	struct omr_session_stats stats = broker->ended;
	const struct omr_broker_session *session;
	struct page page = {.out = out};

	TAILQ_FOREACH(session, &broker->sessions, link)
		omr_broker_session_add_stats(session, &stats);
	write_sessions(&page, broker);
	write_refusals(&page, broker, &stats);
	write_devices(&page, &broker->inventory, stats.devices);
	begin(&page, "network_bytes_total", "counter",
	      "Bytes of sessions' packets, before encryption.");
	sample(&page, "direction", "received", stats.traffic.received);
	sample(&page, "direction", "sent", stats.traffic.sent);
	begin(&page, "cache_hits_total", "counter", "Offered blocks that the cache had.");
	sample(&page, NULL, NULL, stats.hits);
	begin(&page, "cache_misses_total", "counter", "Offered blocks that the cache lacked.");
	sample(&page, NULL, NULL, stats.misses);
	begin(&page, "log_lines_dropped_total", "counter", "Lines that the log had no room for.");
	sample(&page, NULL, NULL, omr_log_dropped());
}
