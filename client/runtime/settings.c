#include "client/runtime/settings.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/array.h"
#include "core/text.h"

/* NULL if it is unset or blank. */
static const char *value_of(const char *variable)
{
	const char *value = getenv(variable);

	if (value)
		value += strspn(value, " \t\r\n");
	return value && *value ? value : NULL;
}

static bool is_word(const char *value, const char *word)
{
	size_t length = strlen(word);

	return strncasecmp(value, word, length) == 0 &&
	       !value[length + strspn(value + length, " \t\r\n")];
}

/* `words` ends with NULL. The first is the default. */
static bool read_choice(const char *variable, const char *const *words, unsigned *choice,
			struct omr_error *err)
{
	const char *value = value_of(variable);

	for (*choice = 0; words[*choice]; ++*choice)
		if (!value || is_word(value, words[*choice]))
			return true;
	omr_error_set(err, OMR_INVALID, "%s is '%.100s'; set it to", variable, value);
	for (size_t i = 0; words[i]; i++)
		omr_error_append(err, "%s %s", i == 0 ? "" : words[i + 1] ? "," : " or", words[i]);
	return false;
}

static bool read_size(const char *variable, uint64_t *size, struct omr_error *err)
{
	const char *value = value_of(variable);

	return !value || omr_parse_size(value, size) ||
	       omr_fail(err, OMR_INVALID,
			"%s is '%.100s'; set it to a number of bytes, such as 16384 or 16K",
			variable, value);
}

static bool read_count(const char *variable, uint64_t *count, struct omr_error *err)
{
	const char *value = value_of(variable);

	return !value || omr_parse_number(value, INT32_MAX, count) ||
	       omr_fail(err, OMR_INVALID, "%s is '%.100s'; set it to a whole number, such as 4",
			variable, value);
}

/* People write -1 for all the bits, and hexadecimal for some. */
static bool read_bits(const char *variable, uint64_t *bits, struct omr_error *err)
{
	const char *value = value_of(variable);
	char *end;

	if (!value)
		return true;
	*bits = (uint32_t)strtoll(value, &end, strncasecmp(value, "0x", 2) == 0 ? 16 : 10);
	return is_word(end, "") ||
	       omr_fail(err, OMR_INVALID, "%s is '%.100s'; set it to a sum of bits, or -1 for all",
			variable, value);
}

bool omr_settings_read(struct omr_client_settings *settings, struct omr_error *err)
{
	static const char *const waits[] = {[OMR_WAIT_CLOCK] = "clock",
					    [OMR_WAIT_ALWAYS] = "always",
					    [OMR_WAIT_DATA] = "data",
					    NULL};
	static const char *const logs[] = {"none", "waits", NULL};
	static const char *const policies[] = {"default", "mandatory", "disabled", NULL};
	const char *servers = value_of("LIBOMPTARGET_REMOTE_SERVERS");
	const char *device = value_of("OMP_DEFAULT_DEVICE");
	unsigned wait, log, policy;

	*settings = (struct omr_client_settings){.servers = servers ? servers : ""};
	if (!read_choice("LIBOMPTARGET_REMOTE_WAIT", waits, &wait, err) ||
	    !read_choice("LIBOMPTARGET_REMOTE_LOG", logs, &log, err) ||
	    !read_choice("OMP_TARGET_OFFLOAD", policies, &policy, err))
		return false;
	settings->wait = (enum omr_wait_mode)wait;
	settings->log_waits = log;
	/* libomp judges this one. We need it only in a program that has no libomp. */
	if (device)
		omr_parse_number(device, INT32_MAX, &settings->default_device);
	return read_bits("LIBOMPTARGET_INFO", &settings->info, err) &&
	       read_size("LIBOMPTARGET_STACK_SIZE", &settings->stack_size, err) &&
	       read_size("LIBOMPTARGET_HEAP_SIZE", &settings->heap_size, err) &&
	       read_size("LIBOMPTARGET_SHARED_MEMORY_SIZE", &settings->shared_memory_size, err) &&
	       read_count("OMP_NUM_TEAMS", &settings->num_teams, err) &&
	       read_count("OMP_TEAMS_THREAD_LIMIT", &settings->teams_thread_limit, err);
}

bool omr_offload_is_disabled(void)
{
	static _Atomic enum {
		UNREAD,
		ENABLED,
		DISABLED
	} policy;

	if (policy == UNREAD) {
		const char *value = value_of("OMP_TARGET_OFFLOAD");

		policy = value && is_word(value, "disabled") ? DISABLED : ENABLED;
	}
	return policy == DISABLED;
}
