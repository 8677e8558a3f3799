#include "client/cluster/tunnel/bundle.h"

#include <stdio.h>

#include "client/cluster/child_process.h"
#include "core/os/path.h"

static bool run_script(const char *verb, struct omr_queue *output, struct omr_error *err)
{
	struct omr_path script;

	if (omr_path_beside_executable("pack.sh", &script, err) &&
	    omr_child_run((const char *[]){"/bin/sh", script.text, verb, NULL}, output, err))
		return true;
	omr_error_prepend(err, "cannot pack the server: ");
	return false;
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
