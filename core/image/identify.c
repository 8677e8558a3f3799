#include "core/image/identify.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/util/array.h"

enum {
	MACHINE_INTEL_GPU = 205,
	CUDA_ABI_WITH_SHIFTED_SM = 8, /* CUDA 13 moved the number up a byte */
	CUDA_ACCELERATED = 0x800,     /* a flag before CUDA 13; later it is not in the header */
	NEWEST_WRAPPER = 2, /* that of clang 23, whose first entry is laid out as before */
	AMD_PROCESSOR_MASK = 0xff,
	AMD_XNACK_SHIFT = 8,
	AMD_SRAMECC_SHIFT = 10,
};

/* This is the header of LLVM's OffloadBinary, in which clang 15 to 17 register their images. */
struct wrapper {
	char magic[4];
	uint32_t version;
	uint64_t size, entry_offset, entry_size_or_count;
};

struct wrapper_entry {
	uint16_t image_kind, offload_kind;
	uint32_t flags;
	uint64_t strings_offset, string_count, image_offset, image_size;
};

/* Names the AMD processors, by their EF_AMDGPU_MACH values. */
static const char *const amd_processors[AMD_PROCESSOR_MASK + 1] = {
	[0x2a] = "gfx803",  [0x2c] = "gfx900",	[0x2d] = "gfx902",  [0x2e] = "gfx904",
	[0x2f] = "gfx906",  [0x30] = "gfx908",	[0x31] = "gfx909",  [0x32] = "gfx90c",
	[0x33] = "gfx1010", [0x34] = "gfx1011", [0x35] = "gfx1012", [0x36] = "gfx1030",
	[0x37] = "gfx1031", [0x38] = "gfx1032", [0x39] = "gfx1033", [0x3d] = "gfx1035",
	[0x3e] = "gfx1034", [0x3f] = "gfx90a",	[0x40] = "gfx940",  [0x41] = "gfx1100",
	[0x42] = "gfx1013", [0x43] = "gfx1150", [0x44] = "gfx1103", [0x45] = "gfx1036",
	[0x46] = "gfx1101", [0x47] = "gfx1102", [0x48] = "gfx1200", [0x49] = "gfx1250",
	[0x4a] = "gfx1151", [0x4b] = "gfx941",	[0x4c] = "gfx942",  [0x4e] = "gfx1201",
	[0x4f] = "gfx950",  [0x55] = "gfx1152", [0x58] = "gfx1153",
};

static bool starts_with(const struct omr_image_identity *identity, const char *magic)
{
	return identity->size >= strlen(magic) && memcmp(identity->code, magic, strlen(magic)) == 0;
}

static bool read_at(const struct omr_image_identity *identity, uint64_t offset, void *out,
		    size_t size)
{
	if (offset > identity->size || size > identity->size - offset)
		return false;
	memcpy(out, (const char *)identity->code + offset, size);
	return true;
}

static void unwrap(struct omr_image_identity *identity)
{
	struct wrapper wrapper;
	struct wrapper_entry entry;

	if (!starts_with(identity, OMR_WRAPPER_MAGIC) ||
	    !read_at(identity, 0, &wrapper, sizeof(wrapper)) || wrapper.version < 1 ||
	    wrapper.version > NEWEST_WRAPPER ||
	    !read_at(identity, wrapper.entry_offset, &entry, sizeof(entry)) ||
	    entry.image_offset > identity->size ||
	    entry.image_size > identity->size - entry.image_offset)
		return;
	identity->code = (const char *)identity->code + entry.image_offset;
	identity->size = entry.image_size;
}

static void classify(struct omr_image_identity *identity, enum omr_image_kind kind,
		     const char *architecture)
{
	identity->kind = kind;
	snprintf(identity->architecture, sizeof(identity->architecture), "%s", architecture);
}

static void identify_nvidia(struct omr_image_identity *identity, const Elf64_Ehdr *header)
{
	bool shifted = header->e_ident[EI_ABIVERSION] >= CUDA_ABI_WITH_SHIFTED_SM;

	identity->kind = OMR_IMAGE_NVIDIA;
	snprintf(identity->architecture, sizeof(identity->architecture), "sm_%u%s",
		 (header->e_flags >> (shifted ? 8 : 0)) & 0xff,
		 !shifted && (header->e_flags & CUDA_ACCELERATED) ? "a" : "");
}

static void identify_amd(struct omr_image_identity *identity, const Elf64_Ehdr *header)
{
	/* Each feature has two bits, whose values mean unsupported, any, off and on. */
	static const char *const sramecc[] = {"", "", ":sramecc-", ":sramecc+"};
	static const char *const xnack[] = {"", "", ":xnack-", ":xnack+"};
	const char *processor = amd_processors[header->e_flags & AMD_PROCESSOR_MASK];

	identity->kind = OMR_IMAGE_AMD;
	if (processor)
		snprintf(identity->architecture, sizeof(identity->architecture), "%s%s%s",
			 processor, sramecc[(header->e_flags >> AMD_SRAMECC_SHIFT) & 3],
			 xnack[(header->e_flags >> AMD_XNACK_SHIFT) & 3]);
	else
		snprintf(identity->architecture, sizeof(identity->architecture),
			 "AMD processor 0x%x (unknown to omp-remote)",
			 header->e_flags & AMD_PROCESSOR_MASK);
}

static void identify_elf(struct omr_image_identity *identity, const Elf64_Ehdr *header)
{
	switch (header->e_machine) {
	case EM_X86_64:
		classify(identity, OMR_IMAGE_X86_64, "x86_64");
		break;
	case EM_CUDA:
		identify_nvidia(identity, header);
		break;
	case EM_AMDGPU:
		identify_amd(identity, header);
		break;
	case MACHINE_INTEL_GPU:
		classify(identity, OMR_IMAGE_SPIRV, OMR_SPIRV_ARCHITECTURE);
		break;
	default:
		snprintf(identity->architecture, sizeof(identity->architecture), "ELF machine %u",
			 header->e_machine);
	}
}

void omr_image_identify(const void *image, size_t size, struct omr_image_identity *identity)
{
	Elf64_Ehdr header;

	*identity =
		(struct omr_image_identity){OMR_IMAGE_UNKNOWN, image, size, "an unknown format"};
	unwrap(identity);
	unwrap(identity); /* after clang 22, SPIR-V has a wrapper of its own inside that one */
	if (starts_with(identity, ELFMAG) && read_at(identity, 0, &header, sizeof(header)))
		identify_elf(identity, &header);
	else if (starts_with(identity, "BC\xc0\xde") || starts_with(identity, "\xde\xc0\x17\x0b"))
		classify(identity, OMR_IMAGE_BITCODE, "LLVM bitcode");
	else if (starts_with(identity, "\x03\x02\x23\x07"))
		classify(identity, OMR_IMAGE_SPIRV, OMR_SPIRV_ARCHITECTURE);
}

/* A cubin fits its generation from its own minor version up; with `a`, only that exact version. */
static unsigned fit_nvidia(const char *image, const char *device)
{
	const size_t prefix = strlen("sm_");
	unsigned long wanted, present;
	char *suffix;

	if (strncmp(device, image, prefix) != 0)
		return 0;
	wanted = strtoul(image + prefix, &suffix, 10);
	present = strtoul(device + prefix, NULL, 10);
	if (wanted / 10 != present / 10 || wanted > present || (*suffix && wanted != present))
		return 0;
	return 1 + (unsigned)(wanted % 10) + (*suffix != '\0');
}

/* An AMD image fits a device with the same processor and each feature that the image sets. */
static unsigned fit_amd(const char *image, const char *device)
{
	size_t length = strcspn(image, ":");
	unsigned fit = 1;

	if (length != strcspn(device, ":") || strncmp(image, device, length) != 0)
		return 0;
	for (const char *feature = image + length; *feature; feature += length, fit++) {
		length = 1 + strcspn(feature + 1, ":");
		if (!memmem(device, strlen(device), feature, length))
			return 0;
	}
	return fit;
}

unsigned omr_image_fit(const struct omr_image_identity *identity, const char *device_architecture)
{
	switch (identity->kind) {
	case OMR_IMAGE_NVIDIA:
		return fit_nvidia(identity->architecture, device_architecture);
	case OMR_IMAGE_AMD:
		return fit_amd(identity->architecture, device_architecture);
	case OMR_IMAGE_X86_64:
	case OMR_IMAGE_SPIRV:
		return strcmp(identity->architecture, device_architecture) == 0;
	default:
		return 0;
	}
}

void omr_image_build_flag(const char *device_architecture, char *flag, size_t size)
{
	/* The name comes from a server and the flag goes to a shell, so stop at anything odd. */
	size_t length = strspn(device_architecture, "abcdefghijklmnopqrstuvwxyz0123456789_");

	if (strcmp(device_architecture, "x86_64") == 0)
		snprintf(flag, size, "-fopenmp-targets=x86_64-pc-linux-gnu");
	else if (strcmp(device_architecture, OMR_SPIRV_ARCHITECTURE) == 0)
		snprintf(flag, size, OMR_SPIRV_FLAGS);
	else
		snprintf(flag, size, "--offload-arch=%.*s", (int)length, device_architecture);
}

unsigned omr_clang_version_in(const void *bytes, size_t size)
{
	static const char marker[] = "clang version ";
	const char *at = memmem(bytes, size, marker, strlen(marker)),
		   *end = (const char *)bytes + size;
	unsigned major = 0;

	if (!at)
		return 0;
	for (at += strlen(marker); at < end && *at >= '0' && *at <= '9'; at++)
		major = major * 10 + (unsigned)(*at - '0');
	return major;
}
