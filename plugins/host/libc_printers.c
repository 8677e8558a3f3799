/* Lists the library functions that are known not to print. Any other function may print. */
#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>
#include <string.h>

#include "plugins/host/call_graph.h"

#define LIBC "@(libc.so*|lib[at]san.so*)"
#define LIBCXX "@(libstdc++.so*|libc++*|lib[at]san.so*)"

/* Messages that only precede a trap, as from assert or std::terminate, do not count. */
static const struct {
	const char *library, *names; /* patterns, for fnmatch with FNM_EXTMATCH */
} silent[] = {
	{LIBC, "?(__|__isoc23_)@(mem*|st[pr]*|wcs*|wmem*|bcmp|bcopy|bzero|?(v)s?(n)printf)?(_chk)"},
	{LIBC, "@([cmv]alloc|realloc?(array)|free|aligned_alloc|posix_memalign|m?(un)map?(64))"},
	{LIBC, "@(ato[fil]|atoll|?(l|ll)@(abs|div)|qsort?(_r)|bsearch|*rand*|?(__isoc*_)sscanf)"},
	{LIBC, "@(__ctype_*|is*|to@(lower|upper)|@(ldexp|frexp|modf|scalbn|copysign)?([fl]))"},
	{LIBC, "@(abort|raise|__assert_fail|__stack_chk_fail|__errno_location|__cxa_*|atexit)"},
	{LIBC, "@(clock*|time|gettimeofday|timespec_get|?(u|nano)sleep|pause|sched_*|sysconf)"},
	{LIBC, "@(get@(env|pid|tid|hostname|rusage|rlimit)|open?(at)?(64)|close|read|access)"},
	{LIBC, "pthread_@(self|mutex_*|cond_*|rwlock_*|spin_*|once)"},
	{LIBCXX, "@(_Zn[aw]*|_Zd[al]*|__cxa_*|__gxx_personality*|__dynamic_cast|_ZSt9terminatev)"},
	{LIBCXX, "_Z?(N)?(K)St?(7__cxx11|3__1)+([0-9])@(basic_stringI|__throw_|_Rb_tree|_Hash_)*"},
	{LIBCXX, "_Z?(N)?(K)St?(3__1)+([0-9])@(exception|bad_|+([a-z_])_error|__detail|chrono)*"},
	{LIBCXX, "@(_ZNSa*|_ZNSt8ios_base4Init*|*__@(glibcxx_assert_fail|libcpp_verbose_abort)*)"},
	{"libomp*", "!(omp*_display_*|__kmpc_error)"},
	{"@(libm.so|libmvec.so|libgcc_s.so|libatomic.so|ld-linux|linux-vdso|backend-host)*", "*"},
};

/* Inlined code writes to C++ streams through virtual calls, and imports no printing function. */
#define CXX_STREAMS "_Z?(N)St?(3__1)[45]?(w)c@(out|err|log)?(E)"

static bool matches(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static bool is_silent(const char *library, const char *name)
{
	for (size_t i = 0; i < OMR_LENGTH(silent); i++)
		if (matches(silent[i].library, library) && matches(silent[i].names, name))
			return true;
	return false;
}

struct omr_import_info omr_import_classify(void *loaded, const char *name)
{
	void *address = dlsym(RTLD_DEFAULT, name);
	const Elf64_Sym *symbol = NULL;
	Dl_info found;

	if (matches("__kmpc_fork_call*", name))
		return (struct omr_import_info){.effects = OMR_CALL_FORKS};
	if (strcmp(name, "__kmpc_fork_teams") == 0)
		return (struct omr_import_info){.effects = OMR_CALL_FORKS_TEAMS};
	if (!address)
		address = dlsym(loaded, name);
	/* A symbol without an address is weak and absent, or thread-local. */
	if (!address || !dladdr1(address, &found, (void **)&symbol, RTLD_DL_SYMENT))
		return (struct omr_import_info){0};
	if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT)
		return (struct omr_import_info){matches(CXX_STREAMS, name) ? OMR_CALL_PRINTS : 0,
						true};
	return (struct omr_import_info){
		.effects = is_silent(basename(found.dli_fname), name) ? 0 : OMR_CALL_PRINTS};
}
