#include "server/common/peer_copy_shm.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "core/os/file.h"

int omr_peer_copy_shm_create(size_t count, struct omr_error *err)
{
	size_t size =
		sizeof(struct omr_peer_copy_shm) + count * sizeof(struct omr_peer_copy_buffer);
	int memory = memfd_create("omp-remote-inboxes", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	/* Seal the size, or a worker could use the file to hold any amount of memory. */
	if (memory >= 0 && ftruncate(memory, (off_t)size) == 0 &&
	    fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
		return memory;
	omr_error_set_errno(err, "the server cannot make shared memory for the session");
	omr_close(&memory);
	return -1;
}
