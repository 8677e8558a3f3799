#include "client/runtime/source_file.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/runtime/symbols.h"
#include "core/files.h"

struct position {
	struct omr_path file;
	unsigned long line, column; /* both 0 without -g */
};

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

/* Returns NULL if there is no such section. The library links no libelf. */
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

/* Tries every absolute path among the section's strings as the file's folder. */
static FILE *open_by_section(int binary, const char *section, const char *path)
{
	size_t size = 0;
	char *strings = read_section(binary, section, &size);
	FILE *source = NULL;

	for (size_t at = 0; strings && !source && at < size; at += strlen(strings + at) + 1) {
		struct omr_error ignored;
		struct omr_path whole;

		if (strings[at] == '/' &&
		    omr_path_format(&whole, &ignored, "%s/%s", strings + at, path))
			source = fopen(whole.text, "re");
	}
	free(strings);
	return source;
}

/* A relative path starts at the compiler's folder, which the binary's debugging strings name. */
static FILE *open_source(const char *path, const void *inside_binary)
{
	struct omr_object object;
	FILE *source = NULL;
	int binary = -1;

	if (path[0] != '/' && omr_object_at(inside_binary, &object))
		binary =
			open(object.path[0] ? object.path : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
	if (binary >= 0) {
		source = open_by_section(binary, ".debug_line_str", path);
		if (!source) /* before DWARF 5 */
			source = open_by_section(binary, ".debug_str", path);
		close(binary);
	}
	return source ? source : fopen(path, "re");
}

/* Copies to the end of the line, or of the last one that a backslash joins to it. */
static void copy_line(FILE *source, FILE *copy)
{
	for (int c, last = 0; (c = getc(source)) != EOF && (c != '\n' || last == '\\');) {
		putc(c == '\\' ? ' ' : c, copy);
		last = c == '\r' ? last : c;
	}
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

/* Returns false if the file ends first. */
static bool seek(FILE *source, const struct position *position)
{
	for (unsigned long line = 1, column = 1;
	     line < position->line || column < position->column;) {
		int c = getc(source);

		if (c == EOF)
			return false;
		line += c == '\n';
		column = c == '\n' ? 1 : column + 1;
	}
	return true;
}

/* A description has the file in its field 0 or 1, and then the line and the column in 2 and 3. */
static struct position parse_position(const char *description, int file_field)
{
	struct position position = {0};
	const char *at = description;

	for (int i = 0; i < 4 && *at == ';'; i++) {
		const char *field = at + 1;

		at = strchrnul(field, ';');
		if (i == file_field)
			snprintf(position.file.text, sizeof(position.file.text), "%.*s",
				 (int)(at - field), field);
		else if (i == 2)
			position.line = strtoul(field, NULL, 10);
		else if (i == 3)
			position.column = strtoul(field, NULL, 10);
	}
	return position;
}

static char *read_line(const char *description, int file_field)
{
	struct position position = parse_position(description, file_field);
	FILE *source = position.line ? open_source(position.file.text, description) : NULL, *copy;
	char *text = NULL;
	size_t size;

	if (!source)
		return NULL;
	if (seek(source, &position) && (copy = open_memstream(&text, &size))) {
		copy_line(source, copy);
		fclose(copy);
	}
	fclose(source);
	if (text)
		blank_comments(text);
	return text;
}

char *omr_source_read_directive(const char *location)
{
	return read_line(location, 0);
}

char *omr_source_read_declaration(const char *name)
{
	return read_line(name, 1);
}
