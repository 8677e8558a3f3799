/* The version and limits that client and server agree on. docs/protocol.md explains them. */
#ifndef OMR_PROTO_CONSTANTS_H
#define OMR_PROTO_CONSTANTS_H

#define OMR_ARCHITECTURE "x86_64"
#define OMR_EXCLUSIVE_MODE "exclusive" /* a value of Device.compute_mode */

enum {
	OMR_PROTOCOL = 3,

	OMR_MAX_DEVICES = 64, /* of one server, and of one program */
	OMR_MIN_BLOCK = 16 << 10,
	OMR_MAX_BLOCK = 64 << 10,
	OMR_MAX_FRAME = OMR_MAX_BLOCK + 16, /* bytes after a frame's header: a hash and a block */
	OMR_MAX_CHUNK = 1 << 20,	    /* bytes of payload */
	OMR_MAX_PACKET = OMR_MAX_CHUNK + (4 << 10),
	OMR_MAX_RECORD = 64 << 20, /* a request without its data */
	OMR_WINDOW = 16 << 20,	   /* unacknowledged payload, per device and direction */
	OMR_ACKNOWLEDGE_AFTER = OMR_WINDOW / 16,
	OMR_MAX_NEW_SPARES = 64, /* for one Allocate */
};

#define OMR_DEFAULT_RESUME_FOR "10m" /* for a server, and for --ssh */
/* `run --on-node` sets this for the program, to the path of its file there. */
#define OMR_ON_NODE_VARIABLE "OMR_ON_NODE"
/* `run --debug` sets this for the program, to "gdb", "valgrind" or "none". */
#define OMR_DEBUG_VARIABLE "OMR_DEBUG"
#define OMR_PING_INTERVAL OMR_SECOND
/* A connection on which nothing arrives for this long counts as stalled. */
#define OMR_STALL_TIMEOUT (10 * OMR_SECOND)

#endif
