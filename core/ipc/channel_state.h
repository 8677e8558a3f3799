/* What the two sides of a channel tell each other through shared memory, besides its bytes. */
#ifndef OMR_CORE_IPC_CHANNEL_STATE_H
#define OMR_CORE_IPC_CHANNEL_STATE_H

#include "core/ipc/notices.h"
#include "core/ipc/ring.h"

/* What a worker has used so far, for the server's admin. A worker can falsify these numbers. */
struct omr_worker_stats {
	_Atomic uint64_t memory, launches, kernel_nanoseconds;
	_Atomic uint64_t refusals; /* requests refused for exceeding a limit */
};

/* The link's measurements for one channel, which the library reads. */
struct omr_link_stats {
	_Atomic uint64_t sent, received; /* bytes of packets, in a server's first channel only */
	_Atomic uint64_t round_trip;	 /* the shortest so far, in nanoseconds; or 0 */
	_Atomic uint64_t acknowledged; /* bytes of this channel that the server has acknowledged */
	_Atomic uint64_t kernel_time;  /* total nanoseconds; never behind the device's replies */
	_Atomic uint64_t outage;       /* total nanoseconds for which the connection was down */
};

/* The kernel that a worker's device is running. Kept only if the server has a kernel timeout. */
struct omr_running_kernel {
	_Atomic uint64_t kernel_serial; /* a new number for each kernel, or 0 */
	char activity[2048];
};

/* Which other worker has this worker's GPU. The broker keeps it current until `opened` is set. */
struct omr_sharing {
	atomic_bool opened;	    /* set by the worker once it has opened the GPU */
	atomic_bool being_released; /* the worker of an ended session still has the GPU */
	char holder[256];	    /* the session that has the GPU exclusively, or empty */
};

struct omr_channel_state {
	struct omr_ring_state to_relay, to_app;
	/* The id of the last request that the worker has finished. Never ahead of its replies. */
	alignas(64) _Atomic uint64_t finished;
	/* Set by the relay: nothing will follow what is in the ring. */
	atomic_bool closed;
	/* Set by the relay while the blocks that the application side sends are worth hashing. */
	alignas(64) atomic_bool hash_blocks;

	/* Only a server uses these, between a worker and the broker. */
	struct {
		char activity[2048]; /* what the worker is doing */
		struct omr_worker_stats stats;
		struct omr_running_kernel running_kernel;
		struct omr_sharing sharing;
	} worker;

	/* Only a client uses these: the link writes them, and the library reads them. */
	struct {
		alignas(64) struct omr_link_stats stats;
		struct omr_notices notices; /* in the first channel only */
		/* Set while the host bytes that a download would replace are worth hashing. */
		atomic_bool hash_downloads;
		char close_reason[2048];
	} link;
};

#endif
