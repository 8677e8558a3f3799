/*
 * In place of libzmq's sockets, the link's dial, the broker's listener and the clock: a queue each
 * way, from which packets arrive only when their receiver is given a turn.
 */
#ifndef OMR_TESTS_FUZZ_NETWORK_H
#define OMR_TESTS_FUZZ_NETWORK_H

#include "tests/fuzz/frames.h"

enum fuzz_sender {
	FUZZ_SERVER,
	FUZZ_LINK,
	FUZZ_SAME_KEY, /* on a connection of its own */
	FUZZ_OTHER_KEY,
};

extern uint64_t fuzz_now;

/* Gives the server's socket. */
void *fuzz_network_reset(void);

/* `payload` is the size of a second part, if any. */
void fuzz_network_forge(enum fuzz_sender sender, struct fuzz_input packet, size_t payload);

/* Ends the link's connection. `quietly`, the server is not told and gets what was under way. */
void fuzz_network_cut(bool quietly);

#endif
