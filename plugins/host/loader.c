#include "plugins/host/loader.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/path.h"
#include "core/util/array.h"
#include "core/util/text.h"
#include "plugins/host/kernel_memory.h"
#include "plugins/host/missing_functions.h"
#include "plugins/host/module.h"

/* The backend has loaded the server's libomp, and a second OpenMP runtime must not be loaded. */
#define OPENMP_RUNTIMES "@(libomp|libiomp|libgomp)*"

/* Any image with flang's run-time library has this text. */
#define FORTRAN_LIBRARY_TEXT "fatal Fortran runtime error"

struct pruning {
	Elf *elf;
	int file; /* the copy that is edited */
	struct omr_elf_section dynamic;
	OMR_ARRAY(const char *) unresolved;
	OMR_ARRAY(void *) opened;
	struct omr_text missing; /* lists the libraries that the server lacks */
	bool has_fortran_library;
	struct omr_error *err;
};

static bool patch(struct pruning *pruning, const struct omr_elf_section *section, uint64_t offset,
		  uint64_t value, size_t size)
{
	return pwrite(pruning->file, &value, size, (off_t)(section->header.sh_offset + offset)) >=
		       0 ||
	       omr_fail_errno(pruning->err, "cannot edit the image");
}

static bool unversion_symbols(struct pruning *pruning, unsigned version)
{
	struct omr_elf_section versions;
	GElf_Versym used;

	if (!omr_elf_section_of_type(pruning->elf, SHT_GNU_versym, &versions))
		return true;
	for (int i = 0; i < INT_MAX && gelf_getversym(versions.data, i, &used); i++)
		if (used == version && !patch(pruning, &versions, (uint64_t)i * sizeof(used),
					      VER_NDX_GLOBAL, sizeof(used)))
			return false;
	return true;
}

/* Removes a dropped library's symbol versions, which the symbols' new provider lacks. */
static bool drop_versions(struct pruning *pruning, const char *library)
{
	struct omr_elf_section needs;
	GElf_Verneed need;
	GElf_Vernaux version;

	if (!omr_elf_section_of_type(pruning->elf, SHT_GNU_verneed, &needs))
		return true;
	for (uint64_t at = 0; at < INT_MAX && gelf_getverneed(needs.data, (int)at, &need);
	     at += need.vn_next ? need.vn_next : INT_MAX) {
		const char *file = elf_strptr(pruning->elf, needs.header.sh_link, need.vn_file);

		if (!file || strcmp(file, library) != 0)
			continue;
		if (!patch(pruning, &needs, at + offsetof(GElf_Verneed, vn_file), 0,
			   sizeof(need.vn_file)))
			return false;
		for (uint64_t aux = at + need.vn_aux;
		     aux < INT_MAX && gelf_getvernaux(needs.data, (int)aux, &version);
		     aux += version.vna_next ? version.vna_next : INT_MAX)
			if (!patch(pruning, &needs, aux + offsetof(GElf_Vernaux, vna_flags),
				   VER_FLG_WEAK, sizeof(version.vna_flags)) ||
			    !unversion_symbols(pruning, version.vna_other))
				return false;
	}
	return true;
}

/* Points a DT_NEEDED entry at offset 0, the empty name, which the loader takes for the program. */
static bool drop_library(struct pruning *pruning, int entry, const char *library)
{
	return patch(pruning, &pruning->dynamic,
		     (uint64_t)entry * sizeof(GElf_Dyn) + offsetof(GElf_Dyn, d_un), 0,
		     sizeof(uint64_t)) &&
	       drop_versions(pruning, library);
}

static bool list_unresolved(struct pruning *pruning)
{
	struct omr_elf_section table;
	struct omr_elf_symbol symbol;

	if (!omr_elf_section_of_type(pruning->elf, SHT_DYNSYM, &table))
		return true;
	for (size_t i = 1; omr_elf_symbol_at(pruning->elf, &table, i, &symbol); i++)
		if (symbol.entry.st_shndx == SHN_UNDEF &&
		    GELF_ST_BIND(symbol.entry.st_info) == STB_GLOBAL &&
		    !dlsym(RTLD_DEFAULT, symbol.name) &&
		    !omr_array_push(&pruning->unresolved, symbol.name, pruning->err))
			return false;
	return true;
}

/* Removes the library's symbols from the unresolved ones. Returns true if it provided any. */
static bool resolve_from(struct pruning *pruning, void *library)
{
	size_t before = pruning->unresolved.count, kept = 0;

	for (size_t i = 0; i < before; i++)
		if (!dlsym(library, pruning->unresolved.at[i]))
			pruning->unresolved.at[kept++] = pruning->unresolved.at[i];
	pruning->unresolved.count = kept;
	return kept < before;
}

/* Returns true if the library offloads: it would use its host variables, not the device's. */
static bool offloads(void *library)
{
	return dlsym(library, "__tgt_register_lib");
}

static const char *dynamic_text(const struct pruning *pruning, const GElf_Dyn *entry)
{
	return elf_strptr(pruning->elf, pruning->dynamic.header.sh_link, entry->d_un.d_val);
}

static void *open_on_run_path(const struct pruning *pruning, const char *name)
{
	void *library = NULL;
	GElf_Dyn entry;

	for (int i = 0; !library && gelf_getdyn(pruning->dynamic.data, i, &entry); i++) {
		const char *directories = entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH
						  ? dynamic_text(pruning, &entry)
						  : NULL;

		while (!library && directories && *directories) {
			size_t length = strcspn(directories, ":");
			struct omr_path path;

			if (directories[0] == '/' &&
			    omr_path_format(&path, NULL, "%.*s/%s", (int)length, directories, name))
				library = dlopen(path.text, RTLD_LAZY);
			directories += length + (directories[length] == ':');
		}
	}
	return library;
}

/* Returns the library if the image needs it or it is loaded already, and otherwise NULL. */
static void *open_if_useful(struct pruning *pruning, const char *name)
{
	void *library;

	if (fnmatch(OPENMP_RUNTIMES, basename(name), FNM_EXTMATCH) == 0)
		return NULL;
	library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
	if (library && !offloads(library)) {
		resolve_from(pruning, library);
		return library;
	}
	if (!library && pruning->unresolved.count && !(library = open_on_run_path(pruning, name)) &&
	    !(library = dlopen(name, RTLD_LAZY)))
		omr_text_append(&pruning->missing, "\n  %.100s (%.200s)", name, dlerror());
	if (library && (offloads(library) || !resolve_from(pruning, library))) {
		dlclose(library);
		library = NULL;
	}
	return library;
}

/* Says what is wrong with a symbol that nothing defines. `verb` is what the image does with it. */
static bool fail_unresolved(const struct pruning *pruning, const char *verb, const char *symbol,
			    struct omr_error *err)
{
	omr_error_set(err, OMR_ERR_UNSUPPORTED, "it %s %.300s, which the node lacks\n", verb,
		      symbol);
	if (fnmatch("@(__kmpc_|omp_)*", symbol, FNM_EXTMATCH) == 0)
		omr_error_append(err,
				 "Either the node's libomp is older than your compiler, and needs "
				 "upgrading, or that routine cannot be called on a device.");
	else
		omr_error_append(
			err,
			"Define it inside `declare target` in the same executable or library, since one image cannot call another.");
	if (pruning->missing.text[0])
		omr_error_append(
			err,
			"\nOr it may be in a library that the node cannot load:%s\nWorkers see only the system's libraries, and those on the server's LD_LIBRARY_PATH.",
			pruning->missing.text);
	return false;
}

/* Returns the definition that the loader would find for an import, or NULL. */
static void *find_import(const struct pruning *pruning, const char *name)
{
	void *address = dlsym(RTLD_DEFAULT, name);

	for (size_t i = 0; !address && i < pruning->opened.count; i++)
		address = dlsym(pruning->opened.at[i], name);
	return address;
}

/* Fortran's library buffers its output unless that goes to a terminal, and no kernel exits. */
static int output_is_terminal(int descriptor)
{
	return descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO;
}

/* Sets `*replacement` to what the image must call in an import's place, or to NULL. */
static bool find_replacement(const struct pruning *pruning, const struct omr_elf_symbol *symbol,
			     void **replacement)
{
	unsigned type = GELF_ST_TYPE(symbol->entry.st_info);
	void *real = find_import(pruning, symbol->name);
	struct omr_error failure;

	if (real && pruning->has_fortran_library && strcmp(symbol->name, "isatty") == 0)
		*replacement = (void *)output_is_terminal;
	else
		*replacement = real ? omr_kernel_memory_wrap(symbol->name, real) : NULL;
	if (real || GELF_ST_BIND(symbol->entry.st_info) != STB_GLOBAL)
		return true;
	fail_unresolved(pruning, "calls", symbol->name, &failure);
	if (type == STT_FUNC || type == STT_NOTYPE)
		*replacement = omr_missing_function(failure.text);
	return *replacement ||
	       fail_unresolved(pruning, "uses the symbol", symbol->name, pruning->err);
}

/* Binds each import that has a replacement, by making it a local symbol at that fixed address. */
static bool replace_imports(struct pruning *pruning)
{
	struct omr_elf_section table;
	struct omr_elf_symbol symbol;
	void *replacement;

	if (!omr_elf_section_of_type(pruning->elf, SHT_DYNSYM, &table))
		return true;
	for (size_t i = 1; omr_elf_symbol_at(pruning->elf, &table, i, &symbol); i++) {
		uint64_t at = i * sizeof(Elf64_Sym);

		if (symbol.entry.st_shndx != SHN_UNDEF)
			continue;
		if (!find_replacement(pruning, &symbol, &replacement) ||
		    (replacement &&
		     !(patch(pruning, &table, at + offsetof(Elf64_Sym, st_other), STV_HIDDEN, 1) &&
		       patch(pruning, &table, at + offsetof(Elf64_Sym, st_shndx), SHN_ABS, 2) &&
		       patch(pruning, &table, at + offsetof(Elf64_Sym, st_value),
			     (uintptr_t)replacement, sizeof(uint64_t)))))
			return false;
	}
	return true;
}

/*
 * Sets up std::cout and the like. Before GCC 13 each file's static object does that, and an image
 * has none of those.
 */
static void start_iostreams(const struct pruning *pruning)
{
	static char object;
	void (*construct)(void *);

	*(void **)&construct = find_import(pruning, "_ZNSt8ios_base4InitC1Ev");
	if (construct)
		construct(&object);
}

static bool prune(struct pruning *pruning)
{
	GElf_Dyn entry;

	if (!omr_elf_section_of_type(pruning->elf, SHT_DYNAMIC, &pruning->dynamic))
		return omr_fail(pruning->err, OMR_ERR_INVALID, "it is not a shared object");
	if (!list_unresolved(pruning))
		return false;
	for (int i = 0; i < INT_MAX && gelf_getdyn(pruning->dynamic.data, i, &entry); i++) {
		const char *name;
		void *library;

		if (entry.d_tag != DT_NEEDED || !(name = dynamic_text(pruning, &entry)))
			continue;
		library = open_if_useful(pruning, name);
		if (library ? !omr_array_push(&pruning->opened, library, pruning->err)
			    : !drop_library(pruning, i, name))
			return false;
	}
	start_iostreams(pruning);
	return replace_imports(pruning);
}

static struct omr_text name_of(int file)
{
	return omr_host_settings->is_debugged ? omr_text_format("/proc/%d/fd/%d", getpid(), file)
					      : omr_text_format("/proc/self/fd/%d", file);
}

/* Lets the program copy the image's static data: its segments that hold no code. */
static void record_segments(struct omr_shared_object *object, Elf *elf)
{
	struct link_map *loaded;
	GElf_Phdr segment;

	dlinfo(object->handle, RTLD_DI_LINKMAP, &loaded);
	object->base = loaded->l_addr;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && !(segment.p_flags & PF_X) &&
		    omr_array_push(&object->segments, object->base + segment.p_vaddr, NULL))
			omr_kernel_memory_add(object->base + segment.p_vaddr, segment.p_memsz);
}

bool omr_loader_open(const void *image, size_t size, Elf *elf, struct omr_shared_object *out,
		     struct omr_error *err)
{
	char temporary[] = "/tmp/omp-remote-image-XXXXXX";
	bool is_debugged = omr_host_settings->is_debugged, keeps_name;
	/* valgrind reads debug information only from a file that has a name. */
	struct pruning pruning = {elf,
				  is_debugged ? mkostemp(temporary, O_CLOEXEC)
					      : memfd_create("omp-remote-image", MFD_CLOEXEC),
				  .err = err};
	void *handle = NULL;

	if (pruning.file < 0)
		return omr_fail_errno(err, "cannot store it");
	pruning.has_fortran_library =
		memmem(image, size, FORTRAN_LIBRARY_TEXT, strlen(FORTRAN_LIBRARY_TEXT));
	if (!omr_write_all(pruning.file, image, size))
		omr_error_set_errno(err, "cannot store it");
	else if (prune(&pruning) && !(handle = dlopen(name_of(pruning.file).text, RTLD_NOW)))
		omr_error_set(err, OMR_ERR_UNSUPPORTED,
			      "%s\nBuild the program against libraries no newer than the node's.",
			      dlerror());

	/* A recent valgrind reads the file only when it has an error to show. */
	keeps_name = handle && omr_host_settings->is_under_valgrind;
	if (is_debugged && !keeps_name)
		unlink(temporary);
	while (pruning.opened.count)
		dlclose(pruning.opened.at[--pruning.opened.count]);
	free(pruning.opened.at);
	free(pruning.unresolved.at);
	if (!handle) {
		close(pruning.file);
		return false;
	}
	*out = (struct omr_shared_object){handle, .file = pruning.file,
					  .path = keeps_name ? strdup(temporary) : NULL};
	record_segments(out, elf);
	return true;
}

void omr_loader_close(struct omr_shared_object *object)
{
	void *still_loaded;

	while (object->segments.count)
		omr_kernel_memory_remove(object->segments.at[--object->segments.count]);
	free(object->segments.at);
	dlclose(object->handle);
	if (object->path)
		unlink(object->path);
	free(object->path);
	/* An image that stays loaded keeps its file, or the next image would get the same name. */
	still_loaded = dlopen(name_of(object->file).text, RTLD_LAZY | RTLD_NOLOAD);
	if (still_loaded)
		dlclose(still_loaded);
	else
		close(object->file);
}
