#include "client/common/wait_reason.h"

const struct omr_wait_reason_text omr_wait_reasons[OMR_REASON_COUNT] = {
	[OMR_REASON_CONNECTION] = {"connection", "for the servers to answer",
				   "A run connects once, so do more work in each run."},
	[OMR_REASON_IMAGE] = {"image", "for device code to load or unload",
			      "A run loads it once on each device, so do more work in each run."},
	[OMR_REASON_DATA] = {"data", "for data to come back",
			     "A result has to come back once, so nothing here needs mending."},
	[OMR_REASON_ADDRESS] = {"address", "for a device address",
				"Allocate, or use use_device_ptr, once and outside the loop."},
	[OMR_REASON_ERROR] = {"error", "for the verdict on a wrong mapping",
			      "Correct the mapping."},
	[OMR_REASON_OUTPUT] = {"output", "for a kernel that may print",
			       "Such a kernel must be waited for, so print from the host."},
	[OMR_REASON_INFO] = {"info", "for the lines of LIBOMPTARGET_INFO", "Unset that variable."},
	[OMR_REASON_TOOL] = {"tool", "so that an OMPT tool hears of each step",
			     "Run without the tool."},
	[OMR_REASON_WINDOW] =
		{"window", "for the link or the device to take more",
		 "Map large data once with `target data`, and update only what changes."},
	[OMR_REASON_QUEUE] = {"queue", "for the device to catch up with its queue",
			      "Only less work, or a faster device, shortens this."},
	[OMR_REASON_ALWAYS] = {"always", "because LIBOMPTARGET_REMOTE_WAIT is `always`",
			       "Unset that variable."},
	[OMR_REASON_UNCAUGHT_CLOCKS] =
		{"uncaught_clocks", "because this program's clocks cannot be caught",
		 "Start it with `omp-remote run`, and link no sanitizer statically."},
	[OMR_REASON_CLOCK] =
		{"clock", "at clock reads",
		 "A timer has to wait for its kernels once, so nothing here needs mending."},
	[OMR_REASON_EXIT] = {"exit", "at exit, for work that was still queued",
			     "Only less work, or a faster link or device, shortens this."},
};
