#include "client/symbolizer/debug_info.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool omr_debug_info_open(struct omr_debug_info *info, const char *path)
{
	/* This looks for a separate file by its build ID only, and so asks no debuginfod server. */
	static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};

	info->session = dwfl_begin(&callbacks);
	info->module =
		info->session ? dwfl_report_elf(info->session, path, path, -1, 0, true) : NULL;
	return info->module && dwfl_report_end(info->session, NULL, NULL) == 0;
}

void omr_debug_info_close(struct omr_debug_info *info)
{
	dwfl_end(info->session);
	*info = (struct omr_debug_info){0};
}

/* Finds an address's compilation unit. clang writes no index of them, so this tries each. */
static Dwarf_Die *find_unit(Dwfl_Module *module, uint64_t address)
{
	Dwarf_Die *unit = NULL;
	Dwarf_Addr bias;

	while ((unit = dwfl_module_nextcu(module, unit, &bias)) && dwarf_haspc(unit, address) <= 0)
		continue;
	return unit;
}

static uint64_t number_of(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
	return value;
}

/* Names a file as the compiler's own locations do: relative to where it ran, if inside that. */
static struct omr_short_string place(Dwarf_Die *unit, const char *file, uint64_t line,
				     uint64_t column)
{
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	size_t length = directory ? strlen(directory) : 0;
	char location[PATH_MAX];

	if (!file || !line)
		return (struct omr_short_string){""};
	if (length && strncmp(file, directory, length) == 0 && file[length] == '/')
		file += length + 1;
	if (strncmp(file, "./", 2) == 0)
		file += 2;
	snprintf(location, sizeof(location), ";%s;;%lu;%lu;;", file, line, column);
	return omr_source_location(location);
}

static struct omr_short_string place_of_address(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line = 0, column = 0;

	dwarf_lineno(row, &line);
	dwarf_linecol(row, &column);
	return place(unit, dwarf_linesrc(row, NULL, NULL), (uint64_t)line, (uint64_t)column);
}

static struct omr_short_string place_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Files *files = NULL;

	dwarf_getsrcfiles(unit, &files, NULL);
	return place(unit, dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL),
		     number_of(inlined, DW_AT_call_line), number_of(inlined, DW_AT_call_column));
}

static void name_frame(struct omr_source_frame *frame, const char *name)
{
	if (name)
		snprintf(frame->function.text, sizeof(frame->function.text), "%s", name);
}

size_t omr_debug_info_find(const struct omr_debug_info *info, uint64_t address,
			   struct omr_source_frame *frames, size_t room)
{
	Dwarf_Die *unit = find_unit(info->module, address), *innermost = NULL, *scopes = NULL;
	const char *symbol = dwfl_module_addrname(info->module, address);
	size_t last = 0;
	int count = 0;

	frames[0] = (struct omr_source_frame){.location = {""}};
	name_frame(&frames[0], symbol);
	if (!unit)
		return 1;
	frames[0].location = place_of_address(unit, address);
	/* The first call leads to an inlined function's definition, and the second to its callers.
	 */
	if (dwarf_getscopes(unit, address, &innermost) > 0)
		count = dwarf_getscopes_die(innermost, &scopes);
	for (int i = 0; i < count; i++) {
		int tag = dwarf_tag(&scopes[i]);

		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
			name_frame(&frames[last], dwarf_diename(&scopes[i]));
		if (tag == DW_TAG_subprogram ||
		    (tag == DW_TAG_inlined_subroutine && last + 1 == room))
			break;
		if (tag == DW_TAG_inlined_subroutine) {
			frames[++last] = (struct omr_source_frame){
				.location = place_of_call(unit, &scopes[i])};
			name_frame(&frames[last], symbol);
		}
	}
	free(innermost);
	free(scopes);
	return last + 1;
}
