/* Detects programs that the dynamic loader would start without the preload. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "client/cli/preload.h"
#include "core/image/elf.h"
#include "core/os/file.h"
#include "core/os/path.h"
#include "core/os/stderr.h"

enum {
	MAX_INTERPRETER_DEPTH = 4 /* as in Linux */
};

/* Returns the dynamic loader that the executable names, or "". */
static struct omr_path loader_of(Elf *elf, int file)
{
	struct omr_path loader = {""};
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_INTERP &&
		    pread(file, loader.text, sizeof(loader.text) - 1, (off_t)segment.p_offset) > 0)
			break;
	return loader;
}

static bool needs_library(Elf *elf, const char *prefix)
{
	struct omr_elf_section dynamic;
	GElf_Dyn entry;

	if (!omr_elf_section_of_type(elf, SHT_DYNAMIC, &dynamic))
		return false;
	for (int i = 0; gelf_getdyn(dynamic.data, i, &entry); i++) {
		const char *name =
			entry.d_tag == DT_NEEDED
				? elf_strptr(elf, dynamic.header.sh_link, entry.d_un.d_val)
				: NULL;

		if (name && strncmp(name, prefix, strlen(prefix)) == 0)
			return true;
	}
	return false;
}

/* Returns true if it warns. This is no error, since the program's libraries may offload. */
static bool warn_if_built_for_host(Elf *elf)
{
	if (!needs_library(elf, "libomp.so") || needs_library(elf, "libomptarget.so"))
		return false;
	omr_print_notice(
		"the program was built without an offload target, so any target region of its own "
		"runs on this machine; `omp-remote cflags` prints the flags to add");
	return true;
}

static bool is_privileged(int file)
{
	struct stat status;

	if (fstat(file, &status))
		return false;
	return ((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
	       ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
	       (getuid() != 0 && fgetxattr(file, "security.capability", NULL, 0) > 0);
}

/* Returns the reason why the executable cannot be preloaded, or NULL. */
static const char *find_problem(const char *path, int file, bool *warned)
{
	const char *problem = NULL;
	GElf_Ehdr header;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(file, ELF_C_READ, NULL);
	if (elf && gelf_getehdr(elf, &header)) {
		struct omr_path loader = loader_of(elf, file);

		if (header.e_machine != EM_X86_64 || gelf_getclass(elf) != ELFCLASS64)
			problem = "it is not an x86_64 program. Rebuild it as one";
		else if (!loader.text[0] && !strstr(basename(path), "ld-linux"))
			problem = "it is statically linked. Link it without -static, or if it only "
				  "starts other programs, use `omp-remote env`";
		else if (strstr(loader.text, "ld-musl"))
			problem = "it is linked against musl. Rebuild it for glibc";
		else if (is_privileged(file))
			problem = "it is setuid or setgid, or has capabilities. Run a copy of it "
				  "without them";
		else
			*warned = warn_if_built_for_host(elf);
	}
	elf_end(elf);
	return problem;
}

bool omr_preload_check(const char *path, bool *warned, struct omr_error *err)
{
	char line[256], interpreter[sizeof(line)];
	const char *problem = NULL;
	bool has_warned = false;

	for (int depth = 0; depth <= MAX_INTERPRETER_DEPTH; depth++) {
		int file = open(path, O_RDONLY | O_CLOEXEC);
		ssize_t got = file < 0 ? 0 : pread(file, line, sizeof(line) - 1, 0);
		bool script = got > 2 && strncmp(line, "#!", 2) == 0;

		/* A file that cannot be read passes; exec reports any problem with it. */
		if (got > 0 && !script)
			problem = find_problem(path, file, &has_warned);
		omr_close(&file);
		if (!script)
			break;
		line[got] = '\0';
		if (sscanf(line + 2, "%255s", interpreter) != 1)
			break;
		path = interpreter;
	}
	if (warned)
		*warned = has_warned;
	return !problem || omr_fail(err, OMR_ERR_UNSUPPORTED, "%s cannot be preloaded, because %s.",
				    path, problem);
}
