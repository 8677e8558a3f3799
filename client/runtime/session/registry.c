#include "client/runtime/session/registry.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "client/runtime/abi/directive_text.h"
#include "client/runtime/session/session.h"

static TAILQ_HEAD(binary_list, omr_binary) binaries = TAILQ_HEAD_INITIALIZER(binaries);
static struct omr_ranges kernels;	  /* the oldest of each ring */
static struct omr_ranges checked_updates; /* one byte at the location string of each */
static uint32_t last_id;
static size_t shared_memory_binaries; /* how many binaries require shared memory */
static bool shared_memory_required;   /* by __tgt_register_requires(), before clang 19 */

static struct omr_kernel_key *find_kernel(uint64_t key)
{
	struct omr_range *range = omr_ranges_containing(&kernels, key);

	return range ? OMR_CONTAINER(range, struct omr_kernel_key, key) : NULL;
}

static void add_kernel(struct omr_kernel_key *kernel)
{
	struct omr_kernel_key *oldest = find_kernel(kernel->key.begin);

	kernel->next = oldest ? oldest : kernel;
	kernel->previous = oldest ? oldest->previous : kernel;
	kernel->previous->next = kernel->next->previous = kernel;
	if (!oldest)
		omr_ranges_insert(&kernels, &kernel->key);
}

static void remove_kernel(struct omr_kernel_key *kernel)
{
	kernel->previous->next = kernel->next;
	kernel->next->previous = kernel->previous;
	if (find_kernel(kernel->key.begin) != kernel)
		return;
	omr_ranges_remove(&kernels, &kernel->key);
	if (kernel->next != kernel)
		omr_ranges_insert(&kernels, &kernel->next->key);
}

void omr_registry_add(struct omr_binary *binary)
{
	binary->id = ++last_id;
	TAILQ_INSERT_TAIL(&binaries, binary, link);
	shared_memory_binaries += binary->requires_shared_memory;
	for (size_t i = 0; i < binary->kernels.count; i++)
		add_kernel(&binary->kernels.at[i]);
}

struct omr_binary *omr_registry_remove(const struct omr_abi_binary *descriptor)
{
	struct omr_binary *binary;

	/* The newest usually goes first. */
	TAILQ_FOREACH_REVERSE(binary, &binaries, binary_list, link)
		if (binary->descriptor == descriptor)
			break;
	if (!binary)
		return NULL;
	TAILQ_REMOVE(&binaries, binary, link);
	/* Another library's directives may come to have the same addresses. */
	for (struct omr_range *range; (range = omr_ranges_from(&checked_updates, 0));) {
		omr_ranges_remove(&checked_updates, range);
		free(range);
	}
	shared_memory_binaries -= binary->requires_shared_memory;
	for (size_t i = 0; i < binary->kernels.count; i++)
		remove_kernel(&binary->kernels.at[i]);
	return binary;
}

void omr_registry_require_shared_memory(void)
{
	shared_memory_required = true;
	last_id++;
}

struct omr_binary *omr_registry_newest(void)
{
	return TAILQ_LAST(&binaries, binary_list);
}

struct omr_binary *omr_registry_after(uint32_t id)
{
	struct omr_binary *first = NULL;

	for (struct omr_binary *binary = omr_registry_newest(); binary && binary->id > id;
	     binary = TAILQ_PREV(binary, binary_list, link))
		first = binary;
	return first;
}

const struct omr_binary *omr_registry_find(uint32_t id)
{
	const struct omr_binary *binary = omr_registry_after(id - 1);

	return binary && binary->id == id ? binary : NULL;
}

const struct omr_kernel_key *omr_registry_find_kernel(const void *key)
{
	return find_kernel((uintptr_t)key);
}

const void *omr_registry_any_address(void)
{
	const void *address;

	omr_session_lock();
	address = TAILQ_EMPTY(&binaries) ? NULL : TAILQ_FIRST(&binaries)->descriptor;
	omr_session_unlock();
	return address;
}

struct omr_clangs omr_registry_clangs(void)
{
	struct omr_binary *binary;
	struct omr_clangs clangs = {UINT_MAX, 0};

	omr_session_lock();
	TAILQ_FOREACH(binary, &binaries, link) {
		for (size_t i = 0;
		     !binary->clang_checked && !binary->clang && i < binary->images.count; i++)
			binary->clang = omr_clang_version_in(binary->images.at[i].code,
							     binary->images.at[i].size);
		binary->clang_checked = true;
		clangs.oldest = (unsigned)omr_min(clangs.oldest, binary->clang);
		clangs.newest = (unsigned)omr_max(clangs.newest, binary->clang);
	}
	omr_session_unlock();
	return clangs;
}

static bool is_checked(const char *location)
{
	bool known;

	omr_session_lock();
	known = omr_ranges_containing(&checked_updates, (uintptr_t)location);
	omr_session_unlock();
	return known;
}

static bool mark_checked(const char *location, struct omr_error *err)
{
	struct omr_range *range = malloc(sizeof(*range));

	if (!range)
		return omr_fail_memory(err);
	*range = OMR_RANGE_KEY((uintptr_t)location);
	omr_session_lock();
	if (!omr_ranges_insert(&checked_updates, range))
		free(range);
	omr_session_unlock();
	return true;
}

bool omr_registry_check_update(const char *location, const struct omr_abi_maps *maps,
			       struct omr_error *err)
{
	return !location || !maps->names || is_checked(location) ||
	       (omr_directive_text_check_rows(location, maps, err) && mark_checked(location, err));
}

uint32_t omr_registry_last_id(void)
{
	return last_id;
}

bool omr_registry_check(struct omr_error *err)
{
	const struct omr_binary *binary;

	if (!shared_memory_binaries && !shared_memory_required)
		return true;
	TAILQ_FOREACH(binary, &binaries, link)
		if (binary->requires_shared_memory)
			break;
	return omr_fail(
		err, OMR_ERR_UNSUPPORTED,
		"%s has `requires unified_shared_memory`, but a remote device cannot reach "
		"this machine's memory. Drop that directive (or -fopenmp-force-usm) and map "
		"the data.",
		binary ? binary->path : "the program");
}

bool omr_registry_has_image_for(const char *architecture)
{
	const struct omr_binary *binary;

	TAILQ_FOREACH(binary, &binaries, link)
		if (omr_binary_image_for(binary, architecture))
			return true;
	return TAILQ_EMPTY(&binaries);
}

/* Appends the binary's architectures to the error. Returns true if any image is bitcode. */
static bool list_images(const struct omr_binary *binary, struct omr_error *err)
{
	bool bitcode = false;

	omr_error_append(err, "\n  %.300s has code for", binary->path);
	for (size_t i = 0; i < binary->images.count; i++) {
		omr_error_append(err, "%s %s", i ? "," : "", binary->images.at[i].architecture);
		bitcode = bitcode || binary->images.at[i].kind == OMR_IMAGE_BITCODE;
	}
	return bitcode;
}

static bool advise(const char *architecture, bool bitcode, struct omr_error *err)
{
	char flag[128];

	omr_image_build_flag(architecture, flag, sizeof(flag));
	if (bitcode)
		omr_error_append(err, "\nThe server does not compile bitcode, so leave out "
				      "-fopenmp-target-jit.");
	omr_error_append(err, "\nRebuild with %s", flag);
	return false;
}

bool omr_registry_fail_no_device(const Omr__StartupReply *reply, struct omr_error *err)
{
	const struct omr_binary *binary;
	bool bitcode = false;

	omr_error_set(err, OMR_ERR_UNSUPPORTED,
		      "the program has no image for the server's devices:");
	TAILQ_FOREACH(binary, &binaries, link)
		bitcode = list_images(binary, err) || bitcode;
	for (size_t i = 0; i < reply->n_servers; i++) {
		Omr__Device *const *devices = reply->servers[i]->welcome->devices;

		omr_error_append(err, "\n  server %s has", reply->servers[i]->address);
		for (size_t j = 0; j < reply->servers[i]->welcome->n_devices; j++)
			if (j == 0 ||
			    strcmp(devices[j]->architecture, devices[j - 1]->architecture) != 0)
				omr_error_append(err, "%s %.64s", j ? "," : "",
						 devices[j]->architecture);
	}
	return advise(reply->servers[0]->welcome->devices[0]->architecture, bitcode, err);
}

bool omr_registry_fail_no_image(const struct omr_binary *binary, uint32_t device,
				const char *architecture, struct omr_error *err)
{
	omr_error_set(err, OMR_ERR_UNSUPPORTED,
		      "this kernel has no image for device %u, which is %.64s:", device,
		      architecture);
	return advise(architecture, list_images(binary, err), err);
}
