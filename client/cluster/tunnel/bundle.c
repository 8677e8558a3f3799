#include "client/cluster/tunnel/bundle.h"

#include <stdio.h>

#include "core/os/path.h"
#include "core/os/subprocess.h"

static bool run_script(const char *verb, struct omr_buffer *output, struct omr_error *err)
{
	struct omr_path script;

	if (omr_path_beside_executable("pack.sh", &script, err) &&
	    omr_subprocess_run((const char *[]){"/bin/sh", script.text, verb, NULL}, NULL, output, NULL, err))
		return true;
	omr_error_prepend(err, "cannot pack the server: ");
	return false;
}

bool omr_bundle_name(struct omr_bundle_name *name, struct omr_error *err)
{
	struct omr_buffer output = {0};
	bool ok = run_script("name", &output, err);

	if (ok)
		snprintf(name->text, sizeof(name->text), "%.*s", (int)omr_buffer_size(&output),
			 omr_buffer_front(&output));
	omr_buffer_free(&output);
	return ok;
}

bool omr_bundle_pack(struct omr_buffer *archive, struct omr_error *err)
{
	return run_script("archive", archive, err);
}
