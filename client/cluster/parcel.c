#include "client/cluster/parcel.h"

#include <stdio.h>
#include <unistd.h>

#include "client/cluster/child.h"
#include "core/clock.h"
#include "core/files.h"

static void read_to_end(int descriptor, struct omr_queue *queue)
{
	while (omr_queue_read(queue, descriptor))
		continue;
	close(descriptor);
}

static bool run_script(const char *verb, struct omr_queue *output, struct omr_error *err)
{
	struct omr_queue errors = {0};
	omr_words command = {0};
	struct omr_child child;
	struct omr_path script;
	bool ok = omr_path_beside_executable("pack.sh", &script, err) &&
		  omr_words_add(&command, err, "/bin/sh", script.text, verb) &&
		  omr_child_start(&child, &command, false, err);

	omr_words_free(&command);
	if (!ok)
		return false;
	close(child.input);
	read_to_end(child.output, output);
	read_to_end(child.errors, &errors);
	ok = omr_child_await(&child, 60 * OMR_SECOND) && child.status == 0;
	if (!ok)
		omr_error_set(err, OMR_SYSTEM, "cannot pack the server:");
	for (const char *line; !ok && (line = omr_queue_take_line(&errors));)
		omr_error_append(err, "\n%s", line);
	omr_queue_free(&errors);
	return ok;
}

bool omr_parcel_name(struct omr_parcel_name *name, struct omr_error *err)
{
	struct omr_queue output = {0};
	bool ok = run_script("name", &output, err);

	if (ok)
		snprintf(name->text, sizeof(name->text), "%.*s", (int)omr_queue_size(&output),
			 omr_queue_front(&output));
	omr_queue_free(&output);
	return ok;
}

bool omr_parcel_pack(struct omr_queue *archive, struct omr_error *err)
{
	return run_script("archive", archive, err);
}
