/*
 * The messages of --on-node, between the proxy on the laptop and the runner on the node. The tunnel
 * and the login agent carry them as a stream of bytes. Both ends are of one build.
 *
 *   proxy                                        runner
 *   DIRECTORY, FILE, ARGUMENT, VARIABLE,
 *   REPORT_VARIABLE ..., LISTED           --->
 *                                         <---   NEEDED ..., LISTED
 *   the needed files' contents, START     --->
 *   INPUT, SIGNAL, OUTPUT_CLOSED ...      <-->   OUTPUT, INPUT_TAKEN ...
 *                                         <---   EXIT
 *                                         <---   DIRECTORY; FILE or REPORT, and its contents ...
 *                                         <---   LISTED
 *   RECEIVED                              --->   (the runner ends)
 *
 * The runner may send a NOTICE or a FAILURE at any time.
 */
#ifndef OMR_CLIENT_ON_NODE_MESSAGES_H
#define OMR_CLIENT_ON_NODE_MESSAGES_H

#include <sys/ioctl.h>
#include <sys/resource.h>

#include "core/util/buffer.h"

/* These lie in the run's directory. The paths that the proxy lists begin with one of the first two.
 */
#define OMR_PROGRAM_DIR "program" /* the program, its libraries and its loader */
#define OMR_WORK_DIR "work"
#define OMR_REPORT_DIR "reports"
#define OMR_LOADER_NAME "ld-linux-x86-64.so.2"
#define OMR_INPUT_NAME "standard input" /* beside the program, if it is a file */

/* The comment on each kind gives its number, and then its text. */
enum omr_message_kind {
	OMR_MESSAGE_DIRECTORY, /* -; the path */
	OMR_MESSAGE_FILE,      /* the mode; from the proxy a hash, and then the path */
	OMR_MESSAGE_ARGUMENT,  /* -; the word. The first two are the program's file and name. */
	OMR_MESSAGE_VARIABLE,  /* -; NAME=VALUE */
	OMR_MESSAGE_REPORT_VARIABLE, /* a number for it; the name of a variable that names a report
				      */
	OMR_MESSAGE_LISTED,	 /* -; the first time from the runner, the node's name and a path */
	OMR_MESSAGE_NEEDED,	 /* the position of a file in the list */
	OMR_MESSAGE_DATA,	 /* the size if compressed, or 0; a piece of a file */
	OMR_MESSAGE_FILE_END,	 /* 0, or the errno with which reading failed */
	OMR_MESSAGE_START,	 /* -; a struct omr_start_settings */
	OMR_MESSAGE_INPUT,	 /* -; bytes, or none at the end */
	OMR_MESSAGE_INPUT_TAKEN, /* how many bytes have been passed on in all */
	OMR_MESSAGE_OUTPUT,	 /* the descriptor; bytes */
	OMR_MESSAGE_OUTPUT_CLOSED, /* the descriptor */
	OMR_MESSAGE_SIGNAL,	   /* the signal; "group" if for the process group. It is echoed. */
	OMR_MESSAGE_EXIT,     /* the status from waitpid(); an input file's offset, in decimal */
	OMR_MESSAGE_REPORT,   /* -; the variable's number, and any ".PID" */
	OMR_MESSAGE_RECEIVED, /* 1 if all was stored, so that the directory may go */
	OMR_MESSAGE_NOTICE,   /* 1 if a file cannot be returned; a line for the user */
	OMR_MESSAGE_FAILURE,  /* -; why the runner gives up */
};

/* What the program would have inherited on the laptop. */
struct omr_start_settings {
	bool is_terminal[3], outputs_are_one;
	off_t input_offset; /* -1 unless standard input is a file */
	struct winsize window;
	rlim_t stack_limit, core_limit;
};

struct omr_message {
	enum omr_message_kind kind;
	uint64_t number;
	const char *text; /* is followed by a NUL, and lasts until the next read */
	size_t size;
};

/* One end of the conversation. Zero it, and set the descriptors. */
struct omr_messenger {
	int in, out;
	struct omr_buffer inbox, outbox;
	bool has_ended; /* no more will come, though `inbox` may still hold messages */
};

void omr_message_queue(struct omr_messenger *messenger, enum omr_message_kind kind, uint64_t number,
		       const void *bytes, size_t size);
void omr_message_queue_text(struct omr_messenger *messenger, enum omr_message_kind kind,
			    uint64_t number, const char *text);
/* Waits until all that is queued has been written. Returns false if the other end has gone. */
bool omr_message_flush(struct omr_messenger *messenger);

/* Reads once, which waits unless `in` is readable. */
void omr_message_read(struct omr_messenger *messenger);
/* Takes the next message that has been read. Returns false if there is none. */
bool omr_message_take(struct omr_messenger *messenger, struct omr_message *message);
/* Flushes, and waits for the next message. Fails if none will come, or if it is a FAILURE. */
bool omr_message_receive(struct omr_messenger *messenger, struct omr_message *message,
			 struct omr_error *err);

#endif
