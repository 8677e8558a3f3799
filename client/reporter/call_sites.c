#include "client/reporter/call_sites.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/symbolizer/debug_info.h"

/* Each tree is for tsearch(). Its nodes begin with their keys, and last until the reporter exits.
 */
static void *files, *sites;

struct file {
	struct omr_short_string path;
	struct omr_debug_info info;
	bool is_open;
};

struct site {
	struct omr_short_string given, line;
};

static int compare(const void *left, const void *right)
{
	return strcmp(left, right);
}

/* Returns the node with that key, or a zeroed one that has just been added; or else NULL. */
static void *find_or_add(void **tree, const struct omr_short_string *key, size_t size, bool *is_new)
{
	void **known = (void **)tfind(key, tree, compare), *node = known ? *known : calloc(1, size);

	*is_new = !known;
	if (known || (node && tsearch(memcpy(node, key, sizeof(*key)), tree, compare)))
		return node;
	free(node);
	return NULL;
}

static struct omr_short_string find_line(const char *begin, const char *plus)
{
	struct omr_source_frame frame = {.location = {""}};
	uint64_t offset = strtoull(plus, NULL, 16);
	struct omr_short_string path;
	struct file *file;
	bool is_new;

	snprintf(path.text, sizeof(path.text), "%.*s", (int)(plus - begin), begin);
	file = find_or_add(&files, &path, sizeof(*file), &is_new);
	if (file && is_new)
		file->is_open = omr_debug_info_open(&file->info, path.text);
	if (file && file->is_open)
		omr_debug_info_find(&file->info, offset, &frame, 1);
	if (!frame.function.text[0])
		snprintf(frame.function.text, sizeof(frame.function.text), "%s+%#lx",
			 basename(path.text), offset);
	return frame.location.text[0] ? frame.location : frame.function;
}

void omr_call_sites_resolve(struct omr_short_string *location)
{
	const char *plus = strrchr(location->text, '+');
	struct site *site;
	bool is_new;

	if (location->text[0] != '[' || !plus ||
	    !(site = find_or_add(&sites, location, sizeof(*site), &is_new)))
		return;
	if (is_new)
		site->line = find_line(location->text + 1, plus);
	*location = site->line;
}
