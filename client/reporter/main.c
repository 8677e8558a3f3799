/*
 * omp-remote-reporter: turns one program's events into its report and its trace. The library
 * starts it only when one is asked for. It ends after the program does, in whatever way, so
 * neither is ever left half written.
 */
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "client/common/helper_init.h"
#include "client/reporter/report.h"
#include "core/ipc/framer.h"
#include "core/ipc/startup.h"
#include "core/os/stderr.h"
#include "core/util/units.h"

struct reporter {
	struct omr_pipe pipe;
	struct omr_ledger ledger;
	struct omr_trace trace;
	struct omr_output json;
};

static bool open_files(struct reporter *reporter, char **argv, struct omr_error *err)
{
	const char *process = argv[OMR_REPORTER_PROCESS];
	bool forked = argv[OMR_REPORTER_FORKED][0];
	struct omr_output_request json = {"LIBOMPTARGET_REMOTE_REPORT_JSON",
					  argv[OMR_REPORTER_JSON_FILE], process, forked,
					  OMR_JSON_DESCRIPTOR};
	struct omr_output_request trace = {"LIBOMPTARGET_PROFILE", argv[OMR_REPORTER_TRACE_FILE],
					   process, forked, OMR_TRACE_DESCRIPTOR};

	close(OMR_JSON_DESCRIPTOR);
	close(OMR_TRACE_DESCRIPTOR);
	return omr_output_open(&reporter->json, &json, err) &&
	       omr_output_open(&reporter->trace.output, &trace, err);
}

/* It greets the library as a link does, but has no servers to list. */
static bool greet(const struct omr_error *failure)
{
	Omr__Roster roster = OMR__ROSTER__INIT;
	struct omr_error err;

	if (failure)
		roster.failure = (char *)failure->text;
	return omr_roster_write(OMR_PIPE_SOCKET, &roster, &err);
}

static bool drain(struct reporter *reporter, struct omr_error *err)
{
	struct omr_port port = {.channel = reporter->pipe.channels};
	struct omr_frame frame;
	struct omr_event event;

	while (omr_port_peek(&port, &frame)) {
		if (frame.size != sizeof(event))
			return omr_fail(err, OMR_INVALID,
					"the library is of another version; reinstall omp-remote");
		memcpy(&event, frame.bytes, sizeof(event));
		omr_port_consume(&port, &frame);
		omr_trace_take(&reporter->trace, &event);
		if (!omr_ledger_take(&reporter->ledger, &event, err))
			return false;
	}
	omr_pipe_wake_end(&reporter->pipe);
	return true;
}

/* The library nudges only when the ring is filling, so most runs wake this once, by ending. */
static bool follow(struct reporter *reporter, struct omr_error *err)
{
	struct pollfd program = {.fd = OMR_PIPE_SOCKET, .events = POLLIN};

	do {
		omr_pipe_relay_sleeps(&reporter->pipe);
		if (!drain(reporter, err))
			return false;
		poll(&program, 1, -1);
	} while (omr_pipe_relay_answers(&reporter->pipe));
	return drain(reporter, err);
}

static void conclude(struct reporter *reporter, bool prints)
{
	uint32_t process = reporter->trace.process;

	omr_ledger_rank(&reporter->ledger);
	if (reporter->json.file)
		omr_output_write(&reporter->json, "", omr_report_json(&reporter->ledger, process),
				 JSON_INDENT(2));
	/* A program that could not connect has been told why, and there is no more to say. */
	if (prints && reporter->ledger.device_count)
		omr_report_print(&reporter->ledger, process);
}

int main(int argc, char **argv)
{
	static struct reporter reporter = {.ledger.trace = &reporter.trace};
	struct omr_error err;
	uint64_t process;
	bool ok;

	if (argc != OMR_REPORTER_ARGUMENTS ||
	    !omr_parse_number(argv[OMR_REPORTER_PROCESS], INT32_MAX, &process)) {
		omr_say("",
			OMR_REPORTER_PROGRAM " is started by omp-remote's library, not by hand");
		return 2;
	}
	reporter.trace.process = (uint32_t)process;
	/* First, since a name may be relative, or stand for one of the program's descriptors. */
	ok = open_files(&reporter, argv, &err);
	omr_shed_inheritance(1U << STDERR_FILENO | 1U << OMR_JSON_DESCRIPTOR |
			     1U << OMR_TRACE_DESCRIPTOR);
	ok = ok &&
	     omr_pipe_open(&reporter.pipe, OMR_RELAY, OMR_PIPE_MEMORY, OMR_PIPE_SOCKET, 1, &err);
	if (!greet(ok ? NULL : &err) || !ok)
		return 1;

	ok = follow(&reporter, &err);
	if (ok)
		conclude(&reporter, argv[OMR_REPORTER_PRINTS][0]);
	else
		omr_say("omp-remote: the report is lost: ", err.text);
	omr_output_close(&reporter.json, "\n");
	omr_trace_finish(&reporter.trace);
	omr_ledger_free(&reporter.ledger);
	return !ok;
}
