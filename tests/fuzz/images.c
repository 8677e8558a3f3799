/*
 * Any bytes as an image: identified, then read as a GPU's, or as a program for `inspect` and `run`,
 * or prepared for loading as the host's. The dynamic loader is a fake, so none of it is ever run.
 */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/inspect_images.h"
#include "client/cli/preload.h"
#include "core/image/gpu.h"
#include "plugins/host/module.h"
#include "tests/fuzz/fuzz.h"

static size_t image_size;
static int open_libraries;
static uint64_t anything; /* what every handle and symbol points to */

void *fake_dlopen(const char *name, int flags)
{
	if (strstr(name, "absent") || ((flags & RTLD_NOLOAD) && !strstr(name, "libc.")))
		return NULL;
	open_libraries++;
	return &anything;
}

int fake_dlclose(void *library)
{
	CHECK(library == &anything && open_libraries-- > 0);
	return 0;
}

char *fake_dlerror(void)
{
	return "no such file";
}

/* Only a library has names that begin with "scal", as in tests/e2e/runtime/programs/scaling.c. */
void *fake_dlsym(void *library, const char *name)
{
	if (strcmp(name, "__tgt_register_lib") == 0 || strstr(name, "absent") ||
	    strstr(name, "ios_base4Init") || /* which the loader would call */
	    (library == RTLD_DEFAULT && strncmp(name, "scal", strlen("scal")) == 0))
		return NULL;
	return &anything;
}

int fake_dlinfo(void *library, int request, void *answer)
{
	static struct link_map loaded;

	CHECK(library == &anything && request == RTLD_DI_LINKMAP);
	*(struct link_map **)answer = &loaded;
	return 0;
}

int fake_dladdr1(const void *address, Dl_info *found, void **extra, int flags)
{
	static Elf64_Sym symbol = {.st_info = STT_FUNC, .st_size = sizeof(anything)};

	CHECK(address == &anything && flags == RTLD_DL_SYMENT);
	*found = (Dl_info){.dli_fname = "/lib/libc.so.6"};
	*extra = &symbol;
	return 1;
}

/* The loader's edits to its copy of the image. */
ssize_t fake_pwrite(int file, const void *bytes, size_t size, off_t offset)
{
	(void)file;
	fuzz_touch(bytes, size);
	CHECK(offset >= 0 && (size_t)offset + size <= image_size);
	return (ssize_t)size;
}

static void read_for_gpu(const struct omr_image_identity *target)
{
	struct omr_gpu_image image;
	struct omr_error err;

	if (!omr_gpu_image_read(target->code, target->size, &image, &err)) {
		fuzz_refused(err.text);
		return;
	}
	CHECK(image.kind == target->kind);
	if (image.kernels.count == 0)
		fuzz_refused("it has no kernel");
	for (size_t i = 0; i < image.kernels.count; i++) {
		const struct omr_kernel_info *kernel = &image.kernels.at[i];
		struct omr_elf_symbol symbol;
		const void *code;

		CHECK(omr_kernel_mode_name(kernel->mode));
		CHECK(strcmp(omr_gpu_image_kernel(&image, kernel->name)->name, kernel->name) == 0);
		if (i == 0 && omr_elf_symbol_named(image.elf, kernel->name, &symbol) &&
		    (code = omr_elf_symbol_bytes(image.elf, &symbol)))
			fuzz_touch(code, symbol.entry.st_size);
	}
	omr_gpu_image_free(&image);
}

/* Gives the name of some symbol that the image defines, so that binding gets past the look-up. */
static void find_export(const struct omr_image_identity *target, char *name, size_t size)
{
	struct omr_elf_section table;
	struct omr_elf_symbol symbol;
	struct omr_error err;
	Elf *elf;

	if (!omr_elf_open(target->code, target->size, &elf, &err))
		return;
	if (omr_elf_section_of_type(elf, SHT_DYNSYM, &table))
		for (size_t i = 1; omr_elf_symbol_at(elf, &table, i, &symbol); i++)
			if (symbol.entry.st_shndx != SHN_UNDEF && symbol.entry.st_size)
				snprintf(name, size, "%s", symbol.name);
	elf_end(elf);
}

const struct omr_settings *omr_host_settings = &(struct omr_settings){0};

static void load_for_host(const struct omr_image_identity *target)
{
	char name[1024] = "";
	struct omr_symbol symbols[] = {
		{OMR_SYMBOL_KERNEL, .name = name},
		{OMR_SYMBOL_VARIABLE, .name = name, .size = 1},
		{OMR_SYMBOL_INDIRECT_FUNCTION, .name = name},
	};
	struct omr_backend_image image = {(void *)target->code, target->size, symbols,
					  .symbol_count = OMR_LENGTH(symbols)};
	struct omr_error err;

	find_export(target, name, sizeof(name));
	image_size = target->size;
	if (omr_host_module_load(&image, &err))
		omr_host_module_unload(image.module, &err);
	else
		fuzz_refused(err.text);
	CHECK(open_libraries == 0);
}

static bool read_as_program(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size);
	struct omr_error err;
	omr_inspected_images images = {0};
	bool ok;

	/* A script would send it to read whatever file the input names. */
	if (size && data[0] != '#')
		omr_preload_check(path, NULL, &err);
	ok = omr_inspect_images(path, &(struct omr_device_list){0}, &images, &err);
	for (size_t i = 0; ok && i < images.count; i++)
		CHECK(images.at[i].architecture && !images.at[i].runs_on);
	omr_inspected_images_free(&images);
	return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const devices[] = {"x86_64", "sm_90", "gfx90a:sramecc+:xnack-", ""};
	struct omr_image_identity target;

	omr_image_identify(data, size, &target);
	CHECK((const uint8_t *)target.code >= data && target.size <= size &&
	      (size_t)((const uint8_t *)target.code - data) <= size - target.size);
	for (size_t i = 0; i < OMR_LENGTH(devices); i++)
		CHECK(!omr_image_fit(&target, devices[i]) || target.kind > OMR_IMAGE_BITCODE);
	omr_clang_version_in(target.code, target.size);

	if (target.kind == OMR_IMAGE_NVIDIA || target.kind == OMR_IMAGE_AMD)
		read_for_gpu(&target);
	else if (!read_as_program(data, size))
		load_for_host(&target);
	return 0;
}

/* A section's header or bytes, or failing that the file's header. */
static Elf64_Shdr pick_part(const uint8_t *data, size_t size, unsigned *seed)
{
	Elf64_Shdr section = {.sh_size = sizeof(Elf64_Ehdr)};
	Elf64_Ehdr file;
	uint64_t at;

	memcpy(&file, data, sizeof(file));
	at = file.e_shoff + fuzz_below(seed, file.e_shnum + 1u) * sizeof(section);
	if (at > size - sizeof(section))
		return section;
	if (fuzz_below(seed, 3) == 0)
		return (Elf64_Shdr){.sh_offset = at, .sh_size = sizeof(section)};
	memcpy(&section, data + at, sizeof(section));
	return section;
}

/* Most of an image is code, and moving any byte spoils every offset, so this edits in place. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	Elf64_Shdr part;

	if (size < sizeof(Elf64_Ehdr) || fuzz_below(&seed, 16) == 0)
		return LLVMFuzzerMutate(data, size, room);
	part = pick_part(data, size, &seed);
	if (part.sh_offset >= size || part.sh_size == 0)
		part = (Elf64_Shdr){.sh_size = size};
	part.sh_size = omr_min(part.sh_size, size - part.sh_offset);
	if (part.sh_size > sizeof(part)) {
		part.sh_offset += fuzz_below(&seed, part.sh_size - sizeof(part) + 1);
		part.sh_size = sizeof(part);
	}
	LLVMFuzzerMutate(data + part.sh_offset, part.sh_size, part.sh_size);
	return size;
}
