/* Which of the node's library functions may print. */
#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>
#include <string.h>

#include "plugins/host/abilities.h"

/* Messages that only precede a trap, as from assert or std::terminate, do not count. */
static const struct {
	const char *library; /* patterns, for fnmatch with FNM_EXTMATCH */
	const char *printers;
} known_libraries[] = {
	{"@(libc.so*|lib[at]san.so*)",
	 "?(_IO_|__)@(?(v)?(f|d)?(w)printf|?(f)put*|?(p|f)write*|fflush|?(w)overflow|send*|splice|"
	 "perror|psig*|?(v)@(err|warn)?(x)|error*|?(v)syslog|malloc_@(stats|info)|backtrace*|"
	 "syscall|system|popen|exec*|posix_spawn*|dl*)?(_unlocked|_chk)"},
	{"libstdc++.so*", "*@(ostream|streambuf|filebuf|_ZNSo|_ZNSd|_ZStls|print)*"},
	{"libc++*", "*@(ostream|streambuf|filebuf|print)*"},
	{"libomp*", "@(omp*_display_*|__kmpc_error)"},
	{"@(libm.so|libmvec.so|libgcc_s.so|libatomic.so|ld-linux|backend-host)*", ""},
};

static bool prints(const char *library, const char *name)
{
	for (size_t i = 0; i < OMR_LENGTH(known_libraries); i++)
		if (fnmatch(known_libraries[i].library, library, FNM_EXTMATCH) == 0)
			return fnmatch(known_libraries[i].printers, name, FNM_EXTMATCH) == 0;
	return true;
}

unsigned omr_abilities_of_import(void *loaded, const char *name)
{
	void *address = dlsym(RTLD_DEFAULT, name);
	const Elf64_Sym *symbol = NULL;
	Dl_info found;

	if (strncmp(name, "__kmpc_fork_call", strlen("__kmpc_fork_call")) == 0)
		return OMR_FORKS;
	if (!address)
		address = dlsym(loaded, name);
	/* Weak and absent, or thread-local. */
	if (!address || !dladdr1(address, &found, (void **)&symbol, RTLD_DL_SYMENT))
		return 0;
	if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT)
		return 0;
	/* The C library gives out the kernel's own clock functions. */
	if (strncmp(found.dli_fname, "linux-vdso", strlen("linux-vdso")) == 0)
		return 0;
	return prints(basename(found.dli_fname), name) ? OMR_PRINTS : 0;
}
