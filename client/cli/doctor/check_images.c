/* Checks the images of the program and of its linked libraries against the devices. */
#include <string.h>

#include "client/cli/doctor/checks.h"
#include "client/cli/inspect_images.h"

struct image_stats {
	const struct omr_device_list *devices;
	size_t images;
	uint64_t usable;	   /* a bit for each device that runs some image */
	struct omr_error *problem; /* lists the images, in case no device runs them */
};

static void count_image(struct image_stats *found, const char *path, const json_t *image)
{
	const char *problem = json_string_value(json_object_get(image, "problem"));
	const json_t *runs_on = json_object_get(image, "runs_on");

	found->images++;
	omr_error_append(found->problem, "\n%s has code for %s%s%s", path,
			 json_string_value(json_object_get(image, "architecture")),
			 problem ? ": " : "", problem ? problem : "");
	for (size_t i = 0; i < json_array_size(runs_on); i++)
		found->usable |= UINT64_C(1) << json_integer_value(json_array_get(runs_on, i));
}

/* Counts a file's images. Fails if it has some, and no device runs any of them. */
static bool count_file(struct image_stats *found, const char *path)
{
	struct image_stats file = {found->devices, .problem = found->problem};
	json_t *images;

	if (!omr_inspect_images(path, found->devices, &images, NULL))
		return true;
	omr_error_set(found->problem, OMR_ERR_UNSUPPORTED, "no device can run the code");
	for (size_t i = 0; i < json_array_size(images); i++)
		count_image(&file, path, json_array_get(images, i));
	json_decref(images);
	found->images += file.images;
	found->usable |= file.usable;
	return file.usable || !file.images;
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

static bool match(struct omr_doctor *doctor, struct image_stats *found, struct omr_error *err)
{
	if (!count_file(found, doctor->program) || !count_libraries(found, doctor->loader.output)) {
		for (size_t i = 0; i < found->devices->count; i++)
			if (omr_is_first_of_its_kind(found->devices, i))
				omr_error_append(err, "\nserver %s has %s",
						 found->devices->at[i].server,
						 found->devices->at[i].device->architecture);
		omr_error_append(err,
				 "\nRebuild it with the flags that `omp-remote cflags` prints.");
		return false;
	}
	return found->images ||
	       omr_fail(
		       err, OMR_ERR_INVALID,
		       "neither %s nor a library that it starts with holds an offload image\n"
		       "Build it with the flags that `omp-remote cflags` prints. If it opens its target "
		       "regions' library later, check that with `omp-remote inspect`.",
		       doctor->program);
}

uint64_t omr_check_images(struct omr_doctor *doctor)
{
	struct omr_error err;
	struct image_stats found = {&doctor->link.devices, .problem = &err};

	if (!doctor->connects || !doctor->program_starts)
		omr_doctor_skip(&doctor->stats, OMR_CHECK_IMAGES,
				"it needs the servers, and a program that starts");
	else if (!match(doctor, &found, &err))
		omr_doctor_fail(&doctor->stats, OMR_CHECK_IMAGES, &err);
	else
		omr_doctor_pass(OMR_CHECK_IMAGES, "%s has code for %d of %zu devices",
				doctor->program, __builtin_popcountll(found.usable),
				found.devices->count);
	return found.usable;
}
