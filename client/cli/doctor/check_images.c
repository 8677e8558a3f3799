/* Checks the images of the program and of its linked libraries against the devices. */
#include <string.h>

#include "client/cli/doctor/checks.h"
#include "client/cli/inspect_images.h"

struct image_stats {
	const struct omr_device_list *devices;
	size_t images;
	uint64_t usable;      /* a bit for each device that runs some image */
	struct omr_text list; /* a line for each image of the last file */
};

/* Counts a file's images. Returns false if it has some, and no device runs any of them. */
static bool count_file(struct image_stats *found, const char *path)
{
	omr_inspected_images images = {0};
	size_t count = omr_inspect_images(path, found->devices, &images, NULL) ? images.count : 0;
	uint64_t usable = 0;

	found->list.text[0] = '\0';
	for (size_t i = 0; i < count; i++) {
		const struct omr_inspected_image *image = &images.at[i];

		omr_text_append(&found->list, "\n%s has code for %s%s%s", path, image->architecture,
				image->problem ? ": " : "", image->problem ? image->problem : "");
		usable |= image->runs_on;
	}
	omr_inspected_images_free(&images);
	found->images += count;
	found->usable |= usable;
	return usable || !count;
}

/* The loader's lines are "NAME => PATH (ADDRESS)". */
static bool count_libraries(struct image_stats *found, char *lines)
{
	for (char *line; (line = strsep(&lines, "\n"));) {
		char *arrow = strstr(line, " => "), *address = strrchr(line, '(');

		if (!address || address == line)
			continue;
		address[-1] = '\0';
		if (!count_file(found, arrow ? arrow + strlen(" => ") : line + strspn(line, "\t")))
			return false;
	}
	return true;
}

bool omr_is_first_of_its_kind(const struct omr_device_list *devices, size_t device)
{
	for (size_t i = 0; i < device; i++)
		if (strcmp(devices->at[i].device->architecture,
			   devices->at[device].device->architecture) == 0)
			return false;
	return true;
}

static void report_mismatch(struct omr_doctor *doctor, struct image_stats *found)
{
	for (size_t i = 0; i < found->devices->count; i++)
		if (omr_is_first_of_its_kind(found->devices, i))
			omr_text_append(&found->list, "\nserver %s has %s",
					found->devices->at[i].server,
					found->devices->at[i].device->architecture);
	omr_doctor_report(doctor, OMR_FAILED, "images",
			  "no device can run the code%s\n"
			  "Rebuild it with the flags that `omp-remote cflags` or `fflags` prints.",
			  found->list.text);
}

uint64_t omr_check_images(struct omr_doctor *doctor)
{
	struct image_stats found = {.devices = &doctor->link.devices};

	if (!doctor->connects || !doctor->program_starts)
		omr_doctor_report(doctor, OMR_SKIPPED, "images",
				  "it needs the servers, and a program that starts");
	else if (!count_file(&found, doctor->program) ||
		 !count_libraries(&found, doctor->loader.output))
		report_mismatch(doctor, &found);
	else if (!found.images)
		omr_doctor_report(
			doctor, OMR_FAILED, "images",
			"neither %s nor a library that it starts with holds an offload image\n"
			"Build it with the flags that `omp-remote cflags` or `fflags` prints. If it opens its target "
			"regions' library later, check that with `omp-remote inspect`.",
			doctor->program);
	else
		omr_doctor_report(doctor, OMR_PASSED, "images", "%s has code for %d of %zu devices",
				  doctor->program, __builtin_popcountll(found.usable),
				  found.devices->count);
	return found.usable;
}
