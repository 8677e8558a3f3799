#include "core/net/compress.h"

#include <zstd.h>

#include "core/util/array.h"
#include "core/util/clock.h"
#include "proto/constants.h"

enum {
	LEVEL = 1,
	SMALLEST = 512,		/* below this, a packet takes as long whatever its size */
	SAMPLE_SIZE = 16 << 10, /* enough to judge the data and the speed by */
	MAX_SKIPPED = 31,
	INITIAL_SPEED = 300000000,
};

static void learn(struct omr_compressor *compressor, size_t size, uint64_t nanoseconds, bool shrank)
{
	uint64_t speed = size * OMR_SECOND / omr_max(nanoseconds, 1);

	compressor->skipped = 0;
	compressor->to_skip =
		shrank ? 0 : (unsigned)omr_min(2 * compressor->to_skip + 1, MAX_SKIPPED);
	if (shrank)
		compressor->speed = compressor->speed - compressor->speed / 8 + speed / 8;
}

bool omr_compress(struct omr_compressor *compressor, uint64_t network_rate, uint8_t **bytes,
		  size_t *size)
{
	static uint8_t compressed[OMR_MAX_CHUNK];
	static ZSTD_CCtx *context;
	bool is_sample = *size >= SAMPLE_SIZE;
	uint64_t start;
	size_t result;

	if (!compressor->speed)
		compressor->speed = INITIAL_SPEED;
	/* zstd shares processors with encryption, so it must be twice as fast as the network. */
	if (*size < SMALLEST || network_rate > compressor->speed / 2 ||
	    (is_sample && compressor->skipped++ < compressor->to_skip) ||
	    (!context && !(context = ZSTD_createCCtx())))
		return false;
	start = omr_now();
	result = ZSTD_compressCCtx(context, compressed, *size - *size / 32, *bytes, *size, LEVEL);
	if (is_sample)
		learn(compressor, *size, omr_now() - start, !ZSTD_isError(result));
	if (ZSTD_isError(result))
		return false;
	*bytes = compressed;
	*size = result;
	return true;
}

bool omr_decompress(uint8_t **bytes, size_t *size, struct omr_error *err)
{
	static uint8_t plain[OMR_MAX_CHUNK];
	static ZSTD_DCtx *context;
	size_t result;

	if (!context && !(context = ZSTD_createDCtx()))
		return omr_fail_memory(err);
	result = ZSTD_decompressDCtx(context, plain, sizeof(plain), *bytes, *size);
	if (ZSTD_isError(result))
		return omr_fail(err, OMR_ERR_INVALID, "a compressed chunk is malformed: %s",
				ZSTD_getErrorName(result));
	*bytes = plain;
	*size = result;
	return true;
}
