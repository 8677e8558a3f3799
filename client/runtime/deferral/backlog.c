#include "client/runtime/deferral/backlog.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/clock.h"

/* How much work may be queued, beyond what fills a round trip. */
#define LIMIT ((double)OMR_SECOND)
/* A kernel counts as this much until one of its launches has finished. */
#define UNMEASURED (LIMIT / 32)

enum {
	/*
	 * Limits the number of requests too, since a kernel may become slow without warning. One
	 * more is allowed for each microsecond of the round trip, which keeps a device busy.
	 */
	MAX_REQUESTS = 4096,
	IMAGE_SHIFT = 32,
	SYMBOL_SHIFT = 6,
};

/* Estimates the time of one launch. It follows a rise at once, and a fall over a second of work. */
struct estimate {
	double value;
	double time, launches;
};

/* The launches of one kernel whose trip counts have the same power of two. */
struct workload {
	struct omr_range key;
	/* Of several kernels that finish together, each takes an equal share, or at most all. */
	struct estimate share, most;
	uint64_t queued, just_finished;
};

struct omr_backlog_entry {
	uint64_t request, bytes;
	struct workload *workload; /* or NULL */
	uint32_t unloaded;	   /* an image, or 0 */
};

static double larger(double a, double b)
{
	return a > b ? a : b;
}

static void measure(struct estimate *estimate, double time, double launches)
{
	double excess = larger(1, estimate->time / LIMIT);

	estimate->time = estimate->time / excess + time;
	estimate->launches = estimate->launches / excess + launches;
	estimate->value = larger(time / launches, estimate->time / estimate->launches);
}

/* Returns an entry's estimated nanoseconds. A byte counts as one, which any device can beat. */
static double cost(const struct omr_backlog_entry *entry)
{
	return (double)entry->bytes + (entry->workload ? entry->workload->share.value : 0);
}

static bool find_workload(struct omr_backlog *backlog, const struct omr_backlog_work *work,
			  struct workload **out, struct omr_error *err)
{
	uint64_t key = (uint64_t)work->image << IMAGE_SHIFT | work->symbol << SYMBOL_SHIFT |
		       (uint64_t)__builtin_clzll(work->trip_count | 1);
	struct omr_range *known = omr_ranges_containing(&backlog->workloads, key);

	*out = known ? OMR_CONTAINER(known, struct workload, key) : malloc(sizeof(**out));
	if (!*out)
		return omr_fail_memory(err);
	if (!known) {
		**out = (struct workload){OMR_RANGE_KEY(key), .share.value = UNMEASURED,
					  .most.value = __builtin_inf()};
		omr_ranges_insert(&backlog->workloads, &(*out)->key);
	}
	return true;
}

static void forget_image(struct omr_backlog *backlog, uint64_t image)
{
	struct omr_range *key;

	while ((key = omr_ranges_from(&backlog->workloads, image << IMAGE_SHIFT)) &&
	       key->begin >> IMAGE_SHIFT == image) {
		omr_ranges_remove(&backlog->workloads, key);
		free(OMR_CONTAINER(key, struct workload, key));
	}
}

bool omr_backlog_add(struct omr_backlog *backlog, const struct omr_backlog_work *work,
		     struct omr_error *err)
{
	struct omr_backlog_entry entry = {work->request, work->bytes,
					  .unloaded = work->unloads ? work->image : 0};

	if ((work->launches && !find_workload(backlog, work, &entry.workload, err)) ||
	    !omr_array_push(&backlog->entries, entry, err))
		return false;
	if (entry.workload)
		entry.workload->queued++;
	backlog->nanoseconds += cost(&entry);
	return true;
}

/* Updates a workload's estimates, given that `launches` of all kernels together took `time`. */
static void learn(struct omr_backlog *backlog, struct workload *workload, double time,
		  double launches)
{
	double own = (double)workload->just_finished, before = workload->share.value;

	measure(&workload->share, time * own / launches, own);
	measure(&workload->most, time, own);
	backlog->nanoseconds += (workload->share.value - before) * (double)workload->queued;
	workload->just_finished = 0;
}

static void drop_first(struct omr_backlog *backlog, size_t count)
{
	size_t left;

	backlog->first += count;
	left = backlog->entries.count - backlog->first;
	if (left == 0)
		backlog->nanoseconds = 0; /* discards rounding errors */
	if (backlog->first >= left) {
		memmove(backlog->entries.at, backlog->entries.at + backlog->first,
			left * sizeof(*backlog->entries.at));
		backlog->entries.count = left;
		backlog->first = 0;
	}
}

void omr_backlog_update(struct omr_backlog *backlog, uint64_t finished, uint64_t kernel_time)
{
	double time = (double)(kernel_time - omr_min(kernel_time, backlog->kernel_time));
	const struct omr_backlog_entry *entries = backlog->entries.at;
	size_t end = backlog->first, launches = 0;

	for (; end < backlog->entries.count && entries[end].request <= finished; end++) {
		backlog->nanoseconds -= cost(&entries[end]);
		if (entries[end].workload) {
			entries[end].workload->queued--;
			entries[end].workload->just_finished++;
			launches++;
		}
	}
	for (size_t i = backlog->first; i < end; i++) {
		if (entries[i].workload && entries[i].workload->just_finished)
			learn(backlog, entries[i].workload, time, (double)launches);
		if (entries[i].unloaded)
			forget_image(backlog, entries[i].unloaded);
	}
	if (launches)
		backlog->kernel_time = kernel_time;
	if (end > backlog->first)
		drop_first(backlog, end - backlog->first);
}

bool omr_backlog_must_wait(const struct omr_backlog *backlog, uint64_t request, uint64_t round_trip)
{
	const struct omr_backlog_entry *entries = backlog->entries.at, *own;
	double limit = LIMIT + (double)round_trip;
	const struct workload *workload;
	uint64_t ahead;

	/* The oldest request never waits, so that the program can overlap with any kernel. */
	if (backlog->first == backlog->entries.count || request <= entries[backlog->first].request)
		return false;
	ahead = request - entries[backlog->first].request;
	own = &entries[backlog->first + ahead];
	workload = own->workload;
	return ahead > MAX_REQUESTS + round_trip / OMR_MICROSECOND ||
	       backlog->nanoseconds - cost(own) > limit ||
	       (workload && workload->queued > 1 &&
		(double)(workload->queued - 1) * workload->most.value > limit);
}
