/* Between the sessions' lanes and the cache. */
#include <stdlib.h>

#include "server/broker/broker.h"

static struct omr_outpost *outpost_of(struct omr_lane *lane)
{
	return OMR_CONTAINER(lane, struct omr_outpost, lane);
}

static bool find(struct omr_lane *lane, uint64_t sequence, struct omr_hash hash,
		 struct omr_error *err)
{
	const struct omr_outpost *outpost = outpost_of(lane);
	struct omr_lookup lookup = {.asker = outpost->number, .sequence = sequence, .hash = hash};

	return omr_cache_ask(outpost->session->cache, outpost->session->shelf, &lookup, err);
}

static void keep(struct omr_lane *lane, struct omr_hash hash, const void *bytes, size_t size)
{
	const struct omr_session *session = outpost_of(lane)->session;

	omr_cache_keep(session->cache, session->shelf, hash, bytes, size);
}

bool omr_blocks_join(struct omr_broker *broker, struct omr_session *session, struct omr_error *err)
{
	static const struct omr_block_cache calls = {find, keep};

	session->cache = broker->cache;
	session->shelf = omr_cache_shelf(broker->cache, session->key.text);
	session->peer.cache = &calls;
	return session->shelf || omr_fail_memory(err);
}

void omr_blocks_take_answers(struct omr_broker *broker)
{
	struct omr_lookup answer;

	while (omr_cache_answer(broker->cache, &answer)) {
		struct omr_outpost *outpost;
		struct omr_session *session;
		struct omr_error err;

		/* By number, since the asker may have gone in the meantime. */
		LIST_FOREACH(outpost, &broker->outposts, link)
			if (outpost->number == answer.asker)
				break;
		if (!outpost || !(session = outpost->session)) {
			free(answer.bytes);
			continue;
		}
		++*(answer.bytes ? &session->hits : &session->misses);
		if (!omr_lane_resolve(&outpost->lane, answer.sequence, answer.bytes, answer.size,
				      &err))
			omr_session_end(session, err.text);
	}
}
