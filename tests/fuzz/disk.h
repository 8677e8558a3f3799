/* In place of the file system: every path leads to one private file in memory. */
#ifndef OMR_TESTS_FUZZ_DISK_H
#define OMR_TESTS_FUZZ_DISK_H

#include "tests/fuzz/fuzz.h"

void fuzz_disk_holds(const char *text);
/* As an editor might: a byte-order mark, CRLF, comments, blank lines and stray spaces. */
void fuzz_disk_mistreat(void);

#endif
