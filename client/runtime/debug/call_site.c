#include "client/runtime/debug/call_site.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/runtime/abi/dynamic_loader.h"
#include "client/runtime/debug/symbolize.h"
#include "core/util/source_location.h"

enum {
	BUCKETS = 1024 /* a call keeps its bucket wherever its library is loaded */
};

struct call_site {
	struct call_site *next;
	const void *_Atomic return_address; /* NULL once it has been forgotten */
	struct omr_short_string location;   /* in the compiler's form */
	char *path;
	uint64_t offset;
	atomic_flag resolving;
	atomic_bool resolved;
	struct omr_short_string line;
};

/* Sites are only ever added, so the lists need no lock, even in a signal handler or after a fork.
 */
static struct call_site *_Atomic buckets[BUCKETS];

#define FOR_EACH_SITE(site)                                 \
	for (size_t bucket = 0; bucket < BUCKETS; bucket++) \
		for (struct call_site * (site) = buckets[bucket]; (site); (site) = (site)->next)

static bool names_file(const char *location)
{
	return location && strncmp(location, ";unknown;", strlen(";unknown;")) != 0 &&
	       strncmp(location, ";FIRModule;", strlen(";FIRModule;")) != 0;
}

static struct call_site *make_site(const void *return_address)
{
	struct call_site *site = calloc(1, sizeof(*site));
	struct omr_loaded_object object;

	if (!site || !omr_loader_object_at(return_address, &object)) {
		free(site);
		return NULL;
	}
	site->return_address = return_address;
	site->offset = (uintptr_t)return_address - 1 - object.base;
	site->path = realpath(omr_loader_file_of(&object), NULL);
	if (!site->path || strchr(site->path, ';') ||
	    snprintf(site->location.text, sizeof(site->location.text), ";[%s+%#lx];;;;;",
		     site->path, site->offset) >= (int)sizeof(site->location.text))
		site->location.text[0] = '\0';
	return site;
}

/* Adds the site and returns it, unless an earlier load of its library has left one like it. */
static struct call_site *add_site(struct call_site *_Atomic *bucket, struct call_site *site)
{
	for (struct call_site *old = *bucket; old; old = old->next)
		if (!old->return_address && strcmp(old->location.text, site->location.text) == 0) {
			old->return_address = site->return_address;
			free(site->path);
			free(site);
			return old;
		}
	while (!atomic_compare_exchange_weak(bucket, &site->next, site))
		continue;
	return site;
}

const char *omr_call_site_locate(const char *location, const void *return_address)
{
	struct call_site *_Atomic *bucket = &buckets[(uintptr_t)return_address % BUCKETS], *site;
	int saved_errno;

	if (names_file(location))
		return location;
	for (site = *bucket; site; site = site->next)
		if (site->return_address == return_address)
			return site->location.text;
	saved_errno = errno;
	site = make_site(return_address);
	if (site)
		site = add_site(bucket, site);
	errno = saved_errno;
	return site ? site->location.text : NULL;
}

void omr_call_site_forget_addresses(void)
{
	FOR_EACH_SITE(site)
	site->return_address = NULL;
}

static struct omr_short_string line_of(struct call_site *site)
{
	struct omr_short_string line;
	struct omr_text answer;
	const char *found;
	int file;

	if (site->resolved)
		return site->line;
	file = open(site->path, O_RDONLY | O_CLOEXEC);
	answer = omr_symbolize(file, site->offset);
	close(file);
	found = answer.text + (answer.text[0] == '\t');
	snprintf(line.text, sizeof(line.text), "%.*s", (int)strcspn(found, "\t\n"), found);
	if (!line.text[0])
		snprintf(line.text, sizeof(line.text), "%s+%#lx", basename(site->path),
			 site->offset);
	if (!atomic_flag_test_and_set(&site->resolving)) {
		site->line = line;
		site->resolved = true;
	}
	return line;
}

static void replace_site(char *text, size_t size, struct call_site *site)
{
	size_t length = site->location.text[0] ? strcspn(site->location.text + 1, ";") : 0;

	for (char *at = text;
	     length && (at = memmem(at, strlen(at), site->location.text + 1, length)); at++)
		snprintf(at, size - (size_t)(at - text), "%s",
			 omr_text_format("%s%s", line_of(site).text, at + length).text);
}

void omr_call_site_resolve(char *text, size_t size)
{
	if (strstr(text, "+0x"))
		FOR_EACH_SITE(site)
	replace_site(text, size, site);
}
