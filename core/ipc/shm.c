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
	ULIMIT_BLOCK = 512, /* the unit of `ulimit -f`; some shells use 1024 */
};

enum relay_state {
	AWAKE,
	BATCHING,
	SPINNING,
	ASLEEP
};

/*
 * Every atomic access here is sequentially consistent. Sleeper and waker each write their own
 * word and then read the other's, and nothing weaker makes one of them see both.
 */
struct omr_shm_state {
	alignas(64) _Atomic uint32_t events;
	_Atomic uint32_t sleepers;
	alignas(64) _Atomic uint32_t relay;
	atomic_bool flush_requested;
	struct omr_channel_state channels[];
};

static size_t state_size(size_t channels)
{
	return omr_align_up(
		sizeof(struct omr_shm_state) + channels * sizeof(struct omr_channel_state), PAGE);
}

static size_t mapped_size(size_t channels)
{
	return state_size(channels) + channels * 4 * OMR_RING_SIZE;
}

int omr_shm_create(struct omr_error *err)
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

static bool map_ring(struct omr_ring *ring, const struct omr_shm *shm, int memory, size_t number)
{
	size_t first = state_size(shm->count), offset = first + number * OMR_RING_SIZE;

	ring->bytes = (uint8_t *)shm->state + first + number * 2 * OMR_RING_SIZE;
	return map_at(ring->bytes, OMR_RING_SIZE, memory, offset) &&
	       map_at(ring->bytes + OMR_RING_SIZE, OMR_RING_SIZE, memory, offset);
}

static bool map_channels(struct omr_shm *shm, enum omr_shm_side side, int memory)
{
	if (!map_at((uint8_t *)shm->state, state_size(shm->count), memory, 0))
		return false;
	for (size_t i = 0; i < shm->count; i++) {
		struct omr_channel *channel = &shm->channels[i];
		struct omr_ring *to_relay = side == OMR_SHM_APP ? &channel->out : &channel->in;
		struct omr_ring *to_app = side == OMR_SHM_APP ? &channel->in : &channel->out;

		channel->shm = shm;
		channel->state = &shm->state->channels[i];
		to_relay->state = &channel->state->to_relay;
		to_app->state = &channel->state->to_app;
		if (!map_ring(to_relay, shm, memory, 2 * i) ||
		    !map_ring(to_app, shm, memory, 2 * i + 1))
			return false;
	}
	return true;
}

static uint64_t inode_of(int descriptor)
{
	struct stat status;

	return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

bool omr_shm_has_socket(const struct omr_shm *shm)
{
	return shm->socket >= 0 &&
	       (!shm->socket_inode || inode_of(shm->socket) == shm->socket_inode);
}

static bool fail_to_size(size_t size, struct omr_error *err)
{
	if (errno != EFBIG)
		return omr_fail_errno(err, "cannot size the shared memory");
	return omr_fail(err, OMR_ERR_SYSTEM,
			"`ulimit -f` also limits shared memory, of which omp-remote needs %s; "
			"raise it to %zu or more",
			omr_size_text(size).text, size / ULIMIT_BLOCK);
}

bool omr_shm_open(struct omr_shm *shm, enum omr_shm_side side, int memory, int socket,
		  size_t channels, struct omr_error *err)
{
	size_t size = state_size(channels) + channels * 2 * OMR_RING_SIZE;
	void *space;

	/* Unsealed, the application side could shrink the file and kill the relay with SIGBUS. */
	if (side == OMR_SHM_RELAY &&
	    (ftruncate(memory, (off_t)size) ||
	     fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)))
		return fail_to_size(size, err);
	space = mmap(NULL, mapped_size(channels), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (space == MAP_FAILED)
		return omr_fail_errno(err, "cannot map the shared memory");
	*shm = (struct omr_shm){
		.state = space,
		.channels = calloc(omr_max(channels, 1), sizeof(*shm->channels)),
		.count = channels,
		.socket = -1,
	};
	if (!shm->channels || !map_channels(shm, side, memory)) {
		omr_error_set_errno(err, "cannot map the shared memory");
		omr_shm_close(shm);
		return false;
	}
	shm->socket = socket;
	shm->socket_inode = side == OMR_SHM_APP ? inode_of(socket) : 0;
	return true;
}

void omr_shm_close(struct omr_shm *shm)
{
	munmap(shm->state, mapped_size(shm->count));
	free(shm->channels);
	if (omr_shm_has_socket(shm))
		close(shm->socket);
	*shm = (struct omr_shm){.socket = -1};
}

uint32_t omr_shm_events(const struct omr_shm *shm)
{
	return shm->state->events;
}

bool omr_shm_sleep(struct omr_shm *shm, uint32_t seen, uint64_t nanoseconds)
{
	struct timespec timeout = omr_timespec(nanoseconds);
	long status;

	shm->state->sleepers++;
	status = syscall(SYS_futex, &shm->state->events, FUTEX_WAIT, seen, &timeout, NULL, 0);
	shm->state->sleepers--;
	return status == 0 || errno == EAGAIN;
}

void omr_shm_wake_app(struct omr_shm *shm)
{
	shm->state->events++;
	if (shm->state->sleepers)
		syscall(SYS_futex, &shm->state->events, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void omr_shm_wake_relay(struct omr_shm *shm, bool flush)
{
	uint32_t relay;

	if (flush)
		shm->state->flush_requested = true;
	relay = shm->state->relay;
	if (relay == AWAKE || (relay == BATCHING && !flush))
		return;
	relay = atomic_exchange(&shm->state->relay, AWAKE);
	if (relay != AWAKE && relay != SPINNING && omr_shm_has_socket(shm))
		/* send() would be a cancellation point. */
		syscall(SYS_sendto, shm->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0);
}

bool omr_shm_relay_is_gone(const struct omr_shm *shm)
{
	struct pollfd socket = {.fd = shm->socket};

	return !omr_shm_has_socket(shm) || syscall(SYS_poll, &socket, 1, 0) > 0;
}

bool omr_shm_relay_set_awake(struct omr_shm *shm)
{
	shm->state->relay = AWAKE;
	return atomic_exchange(&shm->state->flush_requested, false);
}

bool omr_shm_relay_set_batching(struct omr_shm *shm)
{
	shm->state->relay = BATCHING;
	return !shm->state->flush_requested;
}

void omr_shm_relay_set_asleep(struct omr_shm *shm)
{
	shm->state->relay = ASLEEP;
}

void omr_shm_relay_begin_spinning(struct omr_shm *shm)
{
	atomic_compare_exchange_strong(&shm->state->relay, &(uint32_t){ASLEEP}, SPINNING);
}

bool omr_shm_relay_is_woken(const struct omr_shm *shm)
{
	return shm->state->relay == AWAKE;
}

void omr_shm_relay_end_spinning(struct omr_shm *shm)
{
	atomic_compare_exchange_strong(&shm->state->relay, &(uint32_t){SPINNING}, ASLEEP);
}

bool omr_shm_relay_drain(struct omr_shm *shm)
{
	char wakeups[64];
	ssize_t got = recv(shm->socket, wakeups, sizeof(wakeups), MSG_DONTWAIT);

	return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
}
