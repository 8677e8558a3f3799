/* Nothing here opens a stdio stream, since a thread of the program may hold the lock on those. */
#include "client/runtime/abi/source_file.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/runtime/abi/dynamic_loader.h"
#include "core/os/path.h"

/* Returns the bytes with a NUL after them, or NULL. */
static char *read_part(int file, uint64_t offset, uint64_t size)
{
	char *bytes = size < INT32_MAX ? calloc(size + 1, 1) : NULL;

	if (bytes && pread(file, bytes, size, (off_t)offset) == (ssize_t)size)
		return bytes;
	free(bytes);
	return NULL;
}

static bool read_header(int file, const Elf64_Ehdr *elf, size_t index, Elf64_Shdr *header)
{
	return pread(file, header, sizeof(*header),
		     (off_t)(elf->e_shoff + index * sizeof(*header))) == sizeof(*header);
}

/* Reads an ELF section, or returns NULL if there is none. The library links no libelf. */
static char *read_section(int file, const char *name, size_t *size)
{
	Elf64_Shdr names, section;
	Elf64_Ehdr elf;

	if (pread(file, &elf, sizeof(elf), 0) != sizeof(elf) ||
	    !read_header(file, &elf, elf.e_shstrndx, &names))
		return NULL;
	for (size_t i = 1; i < elf.e_shnum && read_header(file, &elf, i, &section); i++) {
		char *found = read_part(file, names.sh_offset + section.sh_name, strlen(name) + 1);
		bool matches = found && strcmp(found, name) == 0;

		free(found);
		if (matches) {
			*size = section.sh_size;
			return read_part(file, section.sh_offset, section.sh_size);
		}
	}
	return NULL;
}

/* Returns a regular file's text, or NULL if it cannot be read. */
static char *read_file(const char *path)
{
	int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	char *text = NULL;

	if (file < 0)
		return NULL;
	if (fstat(file, &status) == 0 && S_ISREG(status.st_mode))
		text = read_part(file, 0, (uint64_t)status.st_size);
	close(file);
	return text;
}

/* Reads a source file, trying each absolute path among the section's strings as its directory. */
static char *read_by_section(int binary, const char *section, const char *path)
{
	size_t size = 0;
	char *strings = read_section(binary, section, &size);
	char *source = NULL;

	for (size_t at = 0; strings && !source && at < size; at += strlen(strings + at) + 1) {
		struct omr_path full_path;

		if (strings[at] == '/' &&
		    omr_path_format(&full_path, NULL, "%s/%s", strings + at, path))
			source = read_file(full_path.text);
	}
	free(strings);
	return source;
}

/*
 * Reads a source file. A relative path starts at the compiler's working directory, which the
 * binary's debugging strings name.
 */
static char *read_source(const char *path, const void *inside_binary)
{
	struct omr_loaded_object object;
	char *source = NULL;
	int binary = -1;

	if (path[0] != '/' && omr_loader_object_at(inside_binary, &object))
		binary = open(omr_loader_file_of(&object), O_RDONLY | O_CLOEXEC);
	if (binary >= 0) {
		source = read_by_section(binary, ".debug_line_str", path);
		if (!source) /* before DWARF 5 */
			source = read_by_section(binary, ".debug_str", path);
		close(binary);
	}
	return source ? source : read_file(path);
}

/* Copies to the end of the line, or of the last one that a backslash joins to it. */
static char *copy_line(const char *begin)
{
	const char *end = begin;
	char *line;

	for (char last = 0; *end && (*end != '\n' || last == '\\'); end++)
		if (*end != '\r')
			last = *end;
	line = strndup(begin, (size_t)(end - begin));
	for (char *at = line; at && (at = strchr(at, '\\'));)
		*at = ' ';
	return line;
}

static void blank_comments(char *text)
{
	for (char *at = text; (at = strchr(at, '/')); at++) {
		char *close = at[1] == '*' ? strstr(at + 2, "*/") : NULL;

		if (close) {
			memset(at, ' ', (size_t)(close + 2 - at));
		} else if (at[1] == '/' || at[1] == '*') {
			*at = '\0';
			return;
		}
	}
}

/* Returns the text at the position, or NULL if the source has no such line and column. */
static const char *find_position(const char *source, unsigned long line, unsigned long column)
{
	const char *at = source;

	for (; line > 1; line--, at++)
		if (!(at = strchr(at, '\n')))
			return NULL;
	return column - 1 < strcspn(at, "\n") ? at + column - 1 : NULL;
}

/* Returns the text from a field of a string of clang's to its end, or "" if it has too few. */
static const char *field_of(const char *description, int index)
{
	while (*description == ';' && index--)
		description = strchrnul(description + 1, ';');
	return *description == ';' ? description + 1 : "";
}

/* Reads at a position. The file is field 0 or 1, the line field 2, and the column field 3. */
static char *read_line(const char *description, int file_field)
{
	const char *file = field_of(description, file_field);
	unsigned long number = strtoul(field_of(description, 2), NULL, 10); /* 0 without -g */
	unsigned long column = strtoul(field_of(description, 3), NULL, 10);
	struct omr_path path;
	char *source = number && omr_path_format(&path, NULL, "%.*s", (int)strcspn(file, ";"), file)
			       ? read_source(path.text, description)
			       : NULL;
	const char *begin = source ? find_position(source, number, column) : NULL;
	char *line = begin ? copy_line(begin) : NULL;

	free(source);
	if (line)
		blank_comments(line);
	return line;
}

char *omr_source_file_read_directive(const char *location)
{
	return read_line(location, 0);
}

char *omr_source_file_read_declaration(const char *name)
{
	return read_line(name, 1);
}
