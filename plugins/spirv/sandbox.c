/*
 * What an OpenCL driver needs of the sandbox. It compiles at run time: PoCL runs a SPIR-V
 * translator and a linker, and keeps what it has built in the worker's scratch directory.
 */
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "core/os/file.h"
#include "core/os/path.h"
#include "plugins/spirv/device.h"

enum {
	MAX_ICD_FILE_SIZE = PATH_MAX
};

/* The paths to allow under /usr, and under the prefix of each driver. */
static const struct {
	const char *pattern;
	enum omr_access access;
} prefix_paths[] = {
	{"lib", OMR_ACCESS_READ},
	{"share/pocl", OMR_ACCESS_READ},
	{"bin/llvm-spirv*", OMR_ACCESS_EXECUTE},
	{"bin/spirv-link", OMR_ACCESS_EXECUTE},
	{"bin/ld", OMR_ACCESS_EXECUTE},
	{"bin/*-linux-gnu-ld", OMR_ACCESS_EXECUTE},
};

static bool allow_prefix(const struct omr_sandbox *sandbox, const char *prefix,
			 struct omr_error *err)
{
	struct omr_path path;

	for (size_t i = 0; i < OMR_LENGTH(prefix_paths); i++) {
		if (!omr_path_format(&path, err, "%s/%s", prefix, prefix_paths[i].pattern))
			return false;
		sandbox->allow(path.text, prefix_paths[i].access);
	}
	return true;
}

/* Allows the driver that an ICD file names, if by a path such as PREFIX/lib/libpocl.so. */
static bool allow_driver(const struct omr_sandbox *sandbox, const char *icd_file,
			 struct omr_error *err)
{
	char *library, *directory;
	size_t size;
	bool ok = true;

	sandbox->allow(icd_file, OMR_ACCESS_READ);
	if (!omr_file_read(icd_file, MAX_ICD_FILE_SIZE, &library, &size, err))
		return false;
	if (library && library[0] == '/') {
		library[strcspn(library, "\r\n")] = '\0';
		directory = dirname(library);
		sandbox->allow(directory, OMR_ACCESS_READ);
		if (strcmp(strrchr(directory, '/'), "/lib") == 0)
			ok = allow_prefix(sandbox, dirname(directory), err);
	}
	free(library);
	return ok;
}

static bool allow_drivers(const struct omr_sandbox *sandbox, struct omr_error *err)
{
	const char *vendors = getenv("OCL_ICD_VENDORS");
	struct omr_path pattern;
	glob_t files = {0};
	bool ok = true;

	if (!vendors || !*vendors)
		vendors = "/etc/OpenCL/vendors";
	sandbox->allow(vendors, OMR_ACCESS_READ);
	if (!omr_path_format(&pattern, err, "%s%s", vendors,
			     strstr(vendors, ".icd") ? "" : "/*.icd"))
		return false;
	glob(pattern.text, 0, NULL, &files);
	for (size_t i = 0; ok && i < files.gl_pathc; i++)
		ok = allow_driver(sandbox, files.gl_pathv[i], err);
	globfree(&files);
	return ok;
}

static bool prepare(const struct omr_sandbox *sandbox, struct omr_error *err)
{
	const struct {
		const char *name, *value;
	} variables[] = {
		{"POCL_CACHE_DIR", sandbox->scratch_dir},
		{"XDG_CACHE_HOME", sandbox->scratch_dir},
		/* PoCL 7.1's defaults for barriers and loops give wrong results on clang's code. */
		{"POCL_WORK_GROUP_METHOD", "cbs"},
		{"POCL_FORCE_PARALLEL_OUTER_LOOP", "0"},
		{"POCL_PREGION_VALUE_REMAT", "0"},
	};

	for (size_t i = 0; i < OMR_LENGTH(variables); i++)
		if (setenv(variables[i].name, variables[i].value, 1))
			return omr_fail_memory(err);
	omr_dynamic_api_find(&omr_cl_library, sandbox);
	/* PoCL links through clang's driver, which asks what system this is. */
	sandbox->allow("/etc/debian_version", OMR_ACCESS_READ);
	sandbox->allow("/etc/*-release", OMR_ACCESS_READ);
	sandbox->allow("/dev/dri/renderD*", OMR_ACCESS_WRITE);
	return allow_prefix(sandbox, "/usr", err) && allow_drivers(sandbox, err);
}

const struct omr_sandbox_needs omr_spirv_sandbox = {
	.needs = OMR_NEEDS_DRIVER | OMR_NEEDS_TOOLS | OMR_NEEDS_SCRATCH_DIR,
	.variables = (const char *const[]){"OCL_ICD_*", "POCL_*", "ZE_AFFINITY_MASK",
					   "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", NULL},
	.prepare = prepare,
};
