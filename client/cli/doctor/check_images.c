/* The images of the program and of the libraries that it starts with, against the devices. */
#include <string.h>

#include "client/cli/doctor/checks.h"
#include "client/cli/inspect_images.h"

struct tally {
	const struct omr_device_list *offers;
	size_t images;
	uint64_t devices;	   /* that take any of them */
	struct omr_error *trouble; /* what the images are */
};

static void count_image(struct tally *tally, const char *path, const json_t *image)
{
	const char *problem = json_string_value(json_object_get(image, "problem"));
	const json_t *runs_on = json_object_get(image, "runs_on");

	tally->images++;
	omr_error_append(tally->trouble, "\n%s has code for %s%s%s", path,
			 json_string_value(json_object_get(image, "architecture")),
			 problem ? ": " : "", problem ? problem : "");
	for (size_t i = 0; i < json_array_size(runs_on); i++)
		tally->devices |= UINT64_C(1) << json_integer_value(json_array_get(runs_on, i));
}

/* Fails if the file has images, and none of them has a device. */
static bool count_file(struct tally *tally, const char *path)
{
	struct tally file = {tally->offers, .trouble = tally->trouble};
	struct omr_error none;
	json_t *images;

	if (!omr_inspect_images(path, tally->offers, &images, &none))
		return true;
	omr_error_set(tally->trouble, OMR_ERR_UNSUPPORTED, "no device can run the code");
	for (size_t i = 0; i < json_array_size(images); i++)
		count_image(&file, path, json_array_get(images, i));
	json_decref(images);
	tally->images += file.images;
	tally->devices |= file.devices;
	return file.devices || !file.images;
}

/* The loader's lines are "NAME => PATH (ADDRESS)". */
static bool count_libraries(struct tally *tally, char *lines)
{
	for (char *line; (line = strsep(&lines, "\n"));) {
		char *arrow = strstr(line, " => "), *address = strrchr(line, '(');

		if (!address || address == line)
			continue;
		address[-1] = '\0';
		if (!count_file(tally, arrow ? arrow + strlen(" => ") : line + strspn(line, "\t")))
			return false;
	}
	return true;
}

bool omr_is_first_of_its_kind(const struct omr_device_list *offers, size_t device)
{
	for (size_t i = 0; i < device; i++)
		if (strcmp(offers->at[i].device->architecture,
			   offers->at[device].device->architecture) == 0)
			return false;
	return true;
}

static bool match(struct omr_doctor *exam, struct tally *tally, struct omr_error *err)
{
	if (!count_file(tally, exam->program) || !count_libraries(tally, exam->loader.output)) {
		for (size_t i = 0; i < tally->offers->count; i++)
			if (omr_is_first_of_its_kind(tally->offers, i))
				omr_error_append(err, "\nserver %s has %s",
						 tally->offers->at[i].server,
						 tally->offers->at[i].device->architecture);
		omr_error_append(err,
				 "\nRebuild it with the flags that `omp-remote cflags` prints.");
		return false;
	}
	return tally->images ||
	       omr_fail(
		       err, OMR_ERR_INVALID,
		       "neither %s nor a library that it starts with holds an offload image\n"
		       "Build it with the flags that `omp-remote cflags` prints. If it opens its target "
		       "regions' library later, check that with `omp-remote inspect`.",
		       exam->program);
}

uint64_t omr_check_images(struct omr_doctor *exam)
{
	struct omr_error err;
	struct tally tally = {&exam->link.devices, .trouble = &err};

	if (!exam->connects || !exam->program_starts)
		omr_doctor_skip(&exam->findings, OMR_CHECK_IMAGES,
				"it needs the servers, and a program that starts");
	else if (!match(exam, &tally, &err))
		omr_doctor_fail(&exam->findings, OMR_CHECK_IMAGES, &err);
	else
		omr_doctor_pass(OMR_CHECK_IMAGES, "%s has code for %d of %zu devices",
				exam->program, __builtin_popcountll(tally.devices),
				tally.offers->count);
	return tally.devices;
}
