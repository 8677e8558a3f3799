/* AS_PROCESS puts this ahead of each source file. process.c restores the two sections. */
#pragma clang section bss = "fuzz_bss" data = "fuzz_data"
