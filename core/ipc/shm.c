#include "core/ipc/shm.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/util/array.h"
#include "core/util/units.h"

enum {
	PAGE = 4096,
	ULIMIT_BLOCK = 512, /* or twice that, depending on the shell */
};

enum relay_state {
	AWAKE,
	DOZING,
	ASLEEP
};

/*
 * Every atomic access here is sequentially consistent. Sleeper and waker each write their own
 * word and then read the other's, and nothing weaker makes one of them see both.
 */
struct omr_pipe_state {
	alignas(64) _Atomic uint32_t events;
	_Atomic uint32_t sleepers;
	alignas(64) _Atomic uint32_t relay;
	atomic_bool hurried;
	struct omr_channel_state channels[];
};

static size_t state_size(size_t channels)
{
	return omr_align_up(
		sizeof(struct omr_pipe_state) + channels * sizeof(struct omr_channel_state), PAGE);
}

static size_t mapped_size(size_t channels)
{
	return state_size(channels) + channels * 4 * OMR_RING_SIZE;
}

int omr_pipe_memory(struct omr_error *err)
{
	int memory = memfd_create("omp-remote-pipe", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (memory < 0)
		omr_error_set_errno(err, "cannot make shared memory");
	return memory;
}

static bool map_at(uint8_t *address, size_t size, int memory, size_t offset)
{
	return mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, memory,
		    (off_t)offset) != MAP_FAILED;
}

static bool map_ring(struct omr_ring *ring, const struct omr_pipe *pipe, int memory, size_t number)
{
	size_t first = state_size(pipe->count), offset = first + number * OMR_RING_SIZE;

	ring->bytes = (uint8_t *)pipe->state + first + number * 2 * OMR_RING_SIZE;
	return map_at(ring->bytes, OMR_RING_SIZE, memory, offset) &&
	       map_at(ring->bytes + OMR_RING_SIZE, OMR_RING_SIZE, memory, offset);
}

static bool map_channels(struct omr_pipe *pipe, enum omr_pipe_side side, int memory)
{
	if (!map_at((uint8_t *)pipe->state, state_size(pipe->count), memory, 0))
		return false;
	for (size_t i = 0; i < pipe->count; i++) {
		struct omr_channel *channel = &pipe->channels[i];
		struct omr_ring *to_relay = side == OMR_END ? &channel->out : &channel->in;
		struct omr_ring *to_end = side == OMR_END ? &channel->in : &channel->out;

		channel->pipe = pipe;
		channel->state = &pipe->state->channels[i];
		to_relay->state = &channel->state->to_relay;
		to_end->state = &channel->state->to_end;
		if (!map_ring(to_relay, pipe, memory, 2 * i) ||
		    !map_ring(to_end, pipe, memory, 2 * i + 1))
			return false;
	}
	return true;
}

static uint64_t inode_of(int descriptor)
{
	struct stat status;

	return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

bool omr_pipe_has_socket(const struct omr_pipe *pipe)
{
	return pipe->socket >= 0 &&
	       (!pipe->socket_inode || inode_of(pipe->socket) == pipe->socket_inode);
}

static bool fail_to_size(size_t size, struct omr_error *err)
{
	if (errno != EFBIG)
		return omr_fail_errno(err, "cannot size the shared memory");
	return omr_fail(err, OMR_SYSTEM,
			"`ulimit -f` also limits shared memory, of which omp-remote needs %s; "
			"raise it to %zu or more",
			omr_size_text(size).text, size / ULIMIT_BLOCK);
}

bool omr_pipe_open(struct omr_pipe *pipe, enum omr_pipe_side side, int memory, int socket,
		   size_t channels, struct omr_error *err)
{
	size_t size = state_size(channels) + channels * 2 * OMR_RING_SIZE;
	void *space;

	/* Sealed, or an end could shrink it and kill the relay with SIGBUS. */
	if (side == OMR_RELAY &&
	    (ftruncate(memory, (off_t)size) ||
	     fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)))
		return fail_to_size(size, err);
	space = mmap(NULL, mapped_size(channels), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (space == MAP_FAILED)
		return omr_fail_errno(err, "cannot map the shared memory");
	*pipe = (struct omr_pipe){
		.state = space,
		.channels = calloc(omr_max(channels, 1), sizeof(*pipe->channels)),
		.count = channels,
		.socket = -1,
	};
	if (!pipe->channels || !map_channels(pipe, side, memory)) {
		omr_error_set_errno(err, "cannot map the shared memory");
		omr_pipe_close(pipe);
		return false;
	}
	pipe->socket = socket;
	pipe->socket_inode = side == OMR_END ? inode_of(socket) : 0;
	return true;
}

void omr_pipe_close(struct omr_pipe *pipe)
{
	munmap(pipe->state, mapped_size(pipe->count));
	free(pipe->channels);
	if (omr_pipe_has_socket(pipe))
		close(pipe->socket);
	*pipe = (struct omr_pipe){.socket = -1};
}

size_t omr_ring_readable(const struct omr_ring *ring, const uint8_t **bytes)
{
	uint64_t read = ring->state->read;

	if (bytes)
		*bytes = ring->bytes + read % OMR_RING_SIZE;
	return omr_min(ring->state->written - read, OMR_RING_SIZE);
}

size_t omr_ring_writable(const struct omr_ring *ring, uint8_t **bytes)
{
	uint64_t written = ring->state->written;

	if (bytes)
		*bytes = ring->bytes + written % OMR_RING_SIZE;
	return OMR_RING_SIZE - omr_min(written - ring->state->read, OMR_RING_SIZE);
}

void omr_ring_consume(struct omr_ring *ring, size_t size)
{
	ring->state->read += size;
}

void omr_ring_publish(struct omr_ring *ring, size_t size)
{
	ring->state->written += size;
}

uint32_t omr_pipe_events(const struct omr_pipe *pipe)
{
	return pipe->state->events;
}

bool omr_pipe_sleep(struct omr_pipe *pipe, uint32_t seen, uint64_t nanoseconds)
{
	struct timespec timeout = omr_timespec(nanoseconds);
	long status;

	pipe->state->sleepers++;
	status = syscall(SYS_futex, &pipe->state->events, FUTEX_WAIT, seen, &timeout, NULL, 0);
	pipe->state->sleepers--;
	return status == 0 || errno == EAGAIN;
}

void omr_pipe_wake_end(struct omr_pipe *pipe)
{
	pipe->state->events++;
	if (pipe->state->sleepers)
		syscall(SYS_futex, &pipe->state->events, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void omr_pipe_nudge_relay(struct omr_pipe *pipe, bool hurry)
{
	uint32_t relay;

	if (hurry)
		pipe->state->hurried = true;
	relay = pipe->state->relay;
	if ((relay == ASLEEP || (relay == DOZING && hurry)) &&
	    atomic_exchange(&pipe->state->relay, AWAKE) != AWAKE && omr_pipe_has_socket(pipe))
		/* Not send(), which is a cancellation point. */
		syscall(SYS_sendto, pipe->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0);
}

bool omr_pipe_relay_is_gone(const struct omr_pipe *pipe)
{
	struct pollfd socket = {.fd = pipe->socket};

	return !omr_pipe_has_socket(pipe) || syscall(SYS_poll, &socket, 1, 0) > 0;
}

bool omr_pipe_relay_wakes(struct omr_pipe *pipe)
{
	pipe->state->relay = AWAKE;
	return atomic_exchange(&pipe->state->hurried, false);
}

bool omr_pipe_relay_dozes(struct omr_pipe *pipe)
{
	pipe->state->relay = DOZING;
	return !pipe->state->hurried;
}

void omr_pipe_relay_sleeps(struct omr_pipe *pipe)
{
	pipe->state->relay = ASLEEP;
}

bool omr_pipe_relay_answers(struct omr_pipe *pipe)
{
	char nudges[64];
	ssize_t got = recv(pipe->socket, nudges, sizeof(nudges), MSG_DONTWAIT);

	return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
}
