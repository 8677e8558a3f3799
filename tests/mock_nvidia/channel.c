/*
 * Channels, by which libcuda sends work to the GPU with no system call. Each is a ring of entries
 * that point to command buffers. One thread plays the GPU: it polls the rings and decodes them.
 */
#include "tests/mock_nvidia/mock.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

struct cursors {
	uint32_t unused[34];
	_Atomic uint32_t consumed, produced;
};

struct error_report {
	uint64_t unused1;
	uint32_t error;
	uint16_t unused2;
	_Atomic uint16_t status;
};

/* How the data words after a header are spread over methods. */
enum burst_kind {
	BURST_ASCENDING = 1,
	BURST_SAME = 3,
	BURST_IN_HEADER = 4,
	BURST_STEP_ONCE = 5,
};

struct burst {
	enum burst_kind kind;
	uint32_t subchannel, method, words_left;
};

struct channel {
	struct channel *next;
	unsigned gpu;
	bool faulted;
	struct cursors *cursors;
	struct error_report *error_report;
	uint64_t queue;
	uint32_t entries;
	/* Where it stands, since a wait for a semaphore stops it in the middle of a buffer. */
	uint32_t entry, word;
	struct burst burst;
	uint64_t buffer_base;
	struct engines engines;
};

static struct channel *channels;

unsigned channel_gpu(const struct channel *channel)
{
	return channel->gpu;
}

/* Stops all of this process's work on that GPU, as a bad address in a kernel does. */
void channel_fault(struct channel *culprit)
{
	enum {
		ERROR_PAGE_FAULT = 31,
		STATUS_FAILED = 0xffff
	};

	for (struct channel *channel = channels; channel; channel = channel->next) {
		if (channel->gpu != culprit->gpu)
			continue;
		channel->faulted = true;
		if (channel->error_report) {
			channel->error_report->error = ERROR_PAGE_FAULT;
			channel->error_report->status = STATUS_FAILED;
		}
	}
	wake_waiters(true);
}

/* Faults, and returns NULL, if the range is not mapped. */
void *channel_access(struct channel *channel, uint64_t address, uint64_t size)
{
	void *memory = memory_translate(address, size);

	if (!memory) {
		log_line(LOG_ALWAYS, "fault: %" PRIu64 " bytes at %#" PRIx64 " are not mapped",
			 size, address);
		channel_fault(channel);
	}
	return memory;
}

static bool execute(struct channel *channel, uint32_t data)
{
	return engines_execute(channel, &channel->engines, channel->burst.subchannel,
			       channel->burst.method % METHOD_LIMIT, data);
}

/* False if the word has to be tried again later. */
static bool run_word(struct channel *channel, uint32_t word)
{
	struct burst *burst = &channel->burst;

	if (!burst->words_left) {
		uint32_t operand = bits(word, 16, 13);

		*burst = (struct burst){.kind = bits(word, 29, 3),
					.subchannel = bits(word, 13, 3),
					.method = bits(word, 0, 12) * 4};
		if (burst->kind == BURST_IN_HEADER)
			return execute(channel, operand);
		if (burst->kind == BURST_ASCENDING || burst->kind == BURST_SAME ||
		    burst->kind == BURST_STEP_ONCE)
			burst->words_left = operand;
		return true;
	}
	if (!execute(channel, word))
		return false;
	burst->words_left--;
	if (burst->kind != BURST_SAME)
		burst->method += 4;
	if (burst->kind == BURST_STEP_ONCE)
		burst->kind = BURST_SAME;
	return true;
}

/* False if the entry is not finished. */
static bool run_entry(struct channel *channel, uint64_t entry)
{
	/* An entry has room for 40 bits of address. One without a buffer can set the rest. */
	enum {
		ADDRESS_BITS = 40,
		SET_BUFFER_BASE = 4
	};
	uint64_t address = channel->buffer_base | (entry & ((1ull << ADDRESS_BITS) - 4));
	uint32_t length = bits(entry, 42, 21);
	const uint32_t *words;

	if (!length) {
		if (bits(entry, 32, 8) == SET_BUFFER_BASE)
			channel->buffer_base = (uint64_t)bits(entry, 8, 17) << ADDRESS_BITS;
		return true;
	}
	words = channel_access(channel, address, length * sizeof(*words));
	for (; channel->word < length; channel->word++)
		if (channel->faulted || !run_word(channel, words[channel->word]))
			return false;
	channel->word = 0;
	return true;
}

/* True if it got anywhere. */
static bool run_channel(struct channel *channel)
{
	uint32_t first_entry = channel->entry, first_word = channel->word;
	uint32_t end = channel->cursors->produced % channel->entries;

	while (!channel->faulted && channel->entry != end) {
		const uint64_t *entry = channel_access(
			channel, channel->queue + channel->entry * sizeof(*entry), sizeof(*entry));

		if (!entry || !run_entry(channel, *entry))
			break;
		channel->entry = (channel->entry + 1) % channel->entries;
		channel->cursors->consumed = channel->entry;
	}
	return channel->entry != first_entry || channel->word != first_word;
}

static void *play_gpu(void *unused)
{
	const struct timespec pause = {.tv_nsec = 100000};

	/* The benchmark leaves this thread's CPU time out, and knows it by its name. */
	pthread_setname_np(pthread_self(), "mock-gpu");
	for (;;) {
		bool progress = false;

		pthread_mutex_lock(&mock_lock);
		for (struct channel *channel = channels; channel; channel = channel->next)
			progress |= run_channel(channel);
		/* Waking too often is harmless, so requests for interrupts are not decoded. */
		if (progress)
			wake_waiters(false);
		pthread_mutex_unlock(&mock_lock);
		if (!progress)
			nanosleep(&pause, NULL);
	}
	return unused;
}

/* The thread blocks signals, so that it takes none that were meant for the program. */
static void start_gpu(void)
{
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (pthread_create(&thread, NULL, play_gpu, NULL))
		give_up("cannot start the GPU's thread");
	pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct channel *channel_open(unsigned gpu, uint64_t queue, uint32_t entries, void *cursors,
			     void *error_report)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct channel *channel = allocate(sizeof(*channel));

	channel->gpu = gpu;
	channel->queue = queue;
	channel->entries = entries;
	channel->cursors = cursors;
	channel->cursors->consumed = channel->cursors->produced = 0;
	channel->error_report = error_report;
	channel->next = channels;
	pthread_once(&once, start_gpu);
	return channels = channel;
}

void channel_close(struct channel *channel)
{
	struct channel **link = &channels;

	while (*link != channel)
		link = &(*link)->next;
	*link = channel->next;
	free(channel);
}
