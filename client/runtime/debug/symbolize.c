#include "client/runtime/debug/symbolize.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/os/path.h"
#include "core/os/subprocess.h"

static struct omr_path program;

void omr_symbolize_init(const char *directory)
{
	if (!program.text[0])
		omr_path_format(&program, NULL, "%s/omp-remote-symbolizer", directory);
}

struct omr_text omr_symbolize(int file, uint64_t address)
{
	struct omr_text answer = {""};
	char number[24];
	size_t used = 0;
	ssize_t got;
	int ends[2];

	if (!program.text[0] || file < 0 || pipe2(ends, O_CLOEXEC))
		return answer;
	snprintf(number, sizeof(number), "%" PRIu64, address);
	omr_subprocess_detach(&(struct omr_subprocess){program.text,
						       (const char *[]){program.text, number, NULL},
						       (char *[]){NULL},
						       {file, ends[1]},
						       .descriptor_count = 2},
			      NULL);
	close(ends[1]);
	while ((got = read(ends[0], answer.text + used, sizeof(answer.text) - 1 - used)) > 0 ||
	       (got < 0 && errno == EINTR))
		used += got > 0 ? (size_t)got : 0;
	close(ends[0]);
	return answer;
}
