/*
 * omp-remote-reporter: turns one program's events into its report and its trace. The library starts
 * it only when either is asked for. It outlives the program, however that ends, so neither is left
 * half written.
 */
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "client/common/helper_init.h"
#include "client/reporter/call_sites.h"
#include "client/reporter/report.h"
#include "core/ipc/framer.h"
#include "core/ipc/startup.h"
#include "core/os/path.h"
#include "core/os/stderr.h"
#include "core/util/units.h"

struct reporter {
	struct omr_shm shm;
	struct omr_summary summary;
	struct omr_trace trace;
	struct omr_report_file json;
};

static bool open_files(struct reporter *reporter, char **argv, struct omr_error *err)
{
	const char *process = argv[OMR_REPORTER_PROCESS];
	bool forked = argv[OMR_REPORTER_FORKED][0];
	struct omr_report_file_params json = {"LIBOMPTARGET_REMOTE_REPORT_JSON",
					      argv[OMR_REPORTER_JSON_FILE], process, forked,
					      OMR_JSON_DESCRIPTOR};
	struct omr_report_file_params trace = {"LIBOMPTARGET_PROFILE",
					       argv[OMR_REPORTER_TRACE_FILE], process, forked,
					       OMR_TRACE_DESCRIPTOR};

	close(OMR_JSON_DESCRIPTOR);
	close(OMR_TRACE_DESCRIPTOR);
	return omr_report_file_open(&reporter->json, &json, err) &&
	       omr_report_file_open(&reporter->trace.output, &trace, err);
}

static bool drain(struct reporter *reporter, struct omr_error *err)
{
	struct omr_framer framer = {.channel = reporter->shm.channels};
	struct omr_frame frame;
	struct omr_report_event event;

	while (omr_framer_peek(&framer, &frame)) {
		if (frame.size != sizeof(event))
			return omr_fail(err, OMR_ERR_INVALID,
					"the library is of another version; reinstall omp-remote");
		memcpy(&event, frame.bytes, sizeof(event));
		omr_framer_consume(&framer, &frame);
		omr_call_sites_resolve(&event.location);
		omr_trace_add(&reporter->trace, &event);
		if (!omr_summary_add(&reporter->summary, &event, err))
			return false;
	}
	omr_shm_wake_app(&reporter->shm);
	return true;
}

/* Reads events until the program ends. The library wakes this loop only when the ring fills up. */
static bool read_events(struct reporter *reporter, struct omr_error *err)
{
	struct pollfd program = {.fd = OMR_SHM_SOCKET, .events = POLLIN};

	do {
		omr_shm_relay_set_asleep(&reporter->shm);
		if (!drain(reporter, err))
			return false;
		poll(&program, 1, -1);
	} while (omr_shm_relay_drain(&reporter->shm));
	return drain(reporter, err);
}

static void write_reports(struct reporter *reporter, bool prints)
{
	uint32_t process = reporter->trace.process;

	omr_summary_sort(&reporter->summary);
	if (reporter->json.file)
		omr_report_file_write(&reporter->json, "",
				      omr_report_json(&reporter->summary, process), JSON_INDENT(2));
	/* A program that could not connect has printed the reason, and needs no report. */
	if (prints && reporter->summary.device_count)
		omr_report_print(&reporter->summary, process);
}

int main(int argc, char **argv)
{
	static struct reporter reporter = {.summary.trace = &reporter.trace};
	Omr__StartupReply reply = OMR__STARTUP_REPLY__INIT; /* a link's, but with no servers */
	struct omr_error err;
	struct omr_path directory;
	uint64_t process;
	bool ok;

	if (argc != OMR_REPORTER_ARGUMENTS ||
	    !omr_parse_number(argv[OMR_REPORTER_PROCESS], INT32_MAX, &process)) {
		omr_print_stderr("", OMR_REPORTER_PROGRAM
				 " is started by omp-remote's library, not by hand");
		return 2;
	}
	reporter.trace.process = (uint32_t)process;
	/* Open the files first: a path may be relative, or name an inherited descriptor. */
	ok = open_files(&reporter, argv, &err);
	if (!getcwd(directory.text, sizeof(directory.text)))
		directory = (struct omr_path){"/"};
	omr_helper_init(1U << STDERR_FILENO | 1U << OMR_JSON_DESCRIPTOR |
			1U << OMR_TRACE_DESCRIPTOR);
	ok = ok &&
	     omr_shm_open(&reporter.shm, OMR_SHM_RELAY, OMR_SHM_MEMORY, OMR_SHM_SOCKET, 1, &err);
	if (!omr_startup_reply_write(OMR_SHM_SOCKET, &reply, ok ? NULL : &err) || !ok)
		return 1;

	ok = read_events(&reporter, &err);
	/* Remedies read directives from source files, whose paths may be relative. */
	(void)!chdir(directory.text);
	if (ok)
		write_reports(&reporter, argv[OMR_REPORTER_PRINTS][0]);
	else
		omr_print_notice("the report is lost: %s", err.text);
	omr_report_file_close(&reporter.json, "\n");
	omr_trace_finish(&reporter.trace);
	return !ok;
}
