/* The numbers that both ends agree on. docs/protocol.md explains them. */
#ifndef OMR_CORE_STREAM_PROTOCOL_H
#define OMR_CORE_STREAM_PROTOCOL_H

#define OMR_ARCHITECTURE "x86_64"

enum {
	OMR_OLDEST_PROTOCOL = 1,
	OMR_NEWEST_PROTOCOL = 1,
	OMR_CAPABILITIES = 0,

	OMR_MAX_DEVICES = 64,	   /* of one server, and of one program */
	OMR_MAX_FRAME = 64 << 10,  /* bytes after a frame's header */
	OMR_MAX_CHUNK = 128 << 10, /* bytes of payload */
	OMR_MAX_PACKET = 256 << 10,
	OMR_MAX_RECORD = 64 << 20, /* a request without its data */
	OMR_WINDOW = 8 << 20,	   /* unacknowledged payload, per device and direction */
};

#define OMR_PING_INTERVAL OMR_SECOND

enum omr_frame_kind {
	OMR_FRAME_RECORD = 1,	   /* a Request or a Reply, or the last part of one */
	OMR_FRAME_RECORD_PART = 2, /* an earlier part */
	OMR_FRAME_DATA = 3,
	OMR_FRAME_NOTE = 4,
};

#endif
