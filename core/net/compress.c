#include "core/net/compress.h"

#include <zstd.h>

#include "core/util/array.h"
#include "core/util/clock.h"
#include "proto/constants.h"

enum {
	LEVEL = 1,
	SMALLEST = 512,	    /* below this, a packet takes as long whatever its size */
	TELLING = 16 << 10, /* enough to judge the data and the speed by */
	LONGEST_REST = 31,
	USUAL_SPEED = 300000000,
};

static void learn(struct omr_compressor *squeezer, size_t size, uint64_t nanoseconds, bool shrank)
{
	uint64_t speed = size * OMR_SECOND / omr_max(nanoseconds, 1);

	squeezer->skipped = 0;
	squeezer->rest = shrank ? 0 : (unsigned)omr_min(2 * squeezer->rest + 1, LONGEST_REST);
	if (shrank)
		squeezer->speed = squeezer->speed - squeezer->speed / 8 + speed / 8;
}

bool omr_compress(struct omr_compressor *squeezer, uint64_t link_rate, uint8_t **bytes,
		  size_t *size)
{
	static uint8_t squeezed[OMR_MAX_CHUNK];
	static ZSTD_CCtx *context;
	bool telling = *size >= TELLING;
	uint64_t start;
	size_t result;

	if (!squeezer->speed)
		squeezer->speed = USUAL_SPEED;
	/* It shares processors with encryption, so only matching the link gains nothing. */
	if (*size < SMALLEST || link_rate > squeezer->speed / 2 ||
	    (telling && squeezer->skipped++ < squeezer->rest) ||
	    (!context && !(context = ZSTD_createCCtx())))
		return false;
	start = omr_now();
	result = ZSTD_compressCCtx(context, squeezed, *size - *size / 32, *bytes, *size, LEVEL);
	if (telling)
		learn(squeezer, *size, omr_now() - start, !ZSTD_isError(result));
	if (ZSTD_isError(result))
		return false;
	*bytes = squeezed;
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
