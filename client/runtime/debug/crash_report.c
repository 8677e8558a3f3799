#include "client/runtime/debug/crash_report.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/runtime/debug/symbolize.h"
#include "core/os/file.h"

enum {
	MAX_FRAMES = 12
};

/* The image of the last frame, in a file for the symbolizer. */
struct image_file {
	uint32_t id;
	int descriptor;
};

static bool is_mapped_here(uint64_t address)
{
	unsigned char resident;

	return mincore((void *)(address & -(uint64_t)getpagesize()), 1, &resident) == 0;
}

static void describe_address(const Omr__Crash *crash, struct omr_text *report)
{
	omr_text_append(report, "\nIt touched address %#" PRIx64, crash->address);
	if (!crash->is_complete)
		omr_text_append(report, ", and had overwritten the worker's own memory. Look for a "
					"store past the end of an array.");
	else if (crash->memory[0])
		omr_text_append(report, ", which is %.500s.", crash->memory);
	else if (is_mapped_here(crash->address))
		omr_text_append(report,
				", a host address that was never mapped. Map the data that it "
				"points to; a pointer inside mapped data needs a map of its own.");
	else
		omr_text_append(report,
				", which is neither host memory nor near any mapped variable.");
}

static void open_image(struct image_file *file, uint32_t id, const struct omr_image_identity *image)
{
	omr_close(&file->descriptor);
	file->id = id;
	file->descriptor = image ? memfd_create("image", MFD_CLOEXEC) : -1;
	if (file->descriptor >= 0 && !omr_write_all(file->descriptor, image->code, image->size))
		omr_close(&file->descriptor);
}

/* Appends a frame, and those that were inlined into it. Returns true if any has a source line. */
static bool describe_frame(int image, uint64_t address, struct omr_text *report)
{
	struct omr_text answer = omr_symbolize(image, address);
	bool has_line = false;

	if (!answer.text[0])
		omr_text_append(report, "\n  %#" PRIx64 " in the image", address);
	for (char *rest = answer.text, *function; (function = strsep(&rest, "\n")) && rest;) {
		const char *location = strsep(&function, "\t");

		omr_text_append(report, "\n  %.120s%s%s", function && *function ? function : "?",
				*location ? " at " : "", location);
		has_line = has_line || *location;
	}
	return has_line;
}

struct omr_text omr_crash_report(const Omr__Crash *crash, omr_find_image *find_image,
				 const void *context)
{
	struct image_file file = {.descriptor = -1};
	struct omr_text report = {""};
	bool has_lines = false;
	size_t count = 0;

	if (crash->has_address)
		describe_address(crash, &report);
	/* The frames below the image's last are the worker's own. */
	for (size_t i = 0; i < crash->n_frames && i < MAX_FRAMES; i++)
		count = crash->frames[i]->image ? i + 1 : count;
	omr_text_append(&report, "%s", count ? "\nBacktrace:" : "");
	for (size_t i = 0; i < count; i++) {
		const Omr__Crash__Frame *frame = crash->frames[i];

		if (frame->image && frame->image != file.id)
			open_image(&file, frame->image, find_image(frame->image, context));
		if (frame->image)
			has_lines = describe_frame(file.descriptor, frame->address, &report) ||
				    has_lines;
		else
			omr_text_append(&report, "\n  %.120s", frame->name[0] ? frame->name : "?");
	}
	if (count && !has_lines)
		omr_text_append(&report, "\nBuild with -g to see the source lines.");
	omr_close(&file.descriptor);
	return report;
}
