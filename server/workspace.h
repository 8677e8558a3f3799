/*
 * The one folder that a worker may write in, for a back end that compiles. The worker makes it
 * before its sandbox is up. Its warden measures it, and clears up afterwards.
 */
#ifndef OMR_SERVER_WORKSPACE_H
#define OMR_SERVER_WORKSPACE_H

#include <stdint.h>

#include "core/files.h"

enum {
	OMR_WORKSPACE_LIMIT = 1 << 30
};

struct omr_workspace {
	struct omr_path path; /* empty if there is none */
	bool lasting;
};

/* Makes a throw-away one unless `lasting` can be used. Holds it while this process lives. */
bool omr_workspace_open(const char *lasting, struct omr_workspace *workspace,
			struct omr_error *err);
/* One that cannot be measured is. */
bool omr_workspace_is_overfull(const struct omr_workspace *workspace);
/* Removes a throw-away one, and a lasting one that has grown large. */
void omr_workspace_clear_up(const struct omr_workspace *workspace);

#endif
