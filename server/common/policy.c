#include "server/common/policy.h"

#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/util/array.h"
#include "proto/constants.h"

enum {
	SMALLEST_REQUEST_LIMIT = 1 << 10
};

static const struct omr_limits default_limits = {
	.request_size = OMR_MAX_RECORD,
	.image_size = 1 << 30,
	.map_items = 4000000,
	.output_size = 64 << 20,
};

static bool parse_value(const char *what, const char *prefix, enum omr_allow_kind kind,
			struct omr_allow_rule *rule)
{
	if (strncmp(what, prefix, strlen(prefix)) != 0)
		return false;
	rule->kind = kind;
	snprintf(rule->value, sizeof(rule->value), "%s", what + strlen(prefix));
	return true;
}

/* Parses one rule and moves `*rest` past it. Returns the remedy if it is malformed, or NULL. */
static const char *parse_rule(const char **rest, struct omr_allow_rule *rule)
{
	const char *start = *rest + strspn(*rest, " ");
	size_t length = strcspn(start, ",");
	char item[sizeof(rule->value)], *what = item;

	*rest = start + length + (start[length] == ',');
	while (length && start[length - 1] == ' ')
		length--;
	snprintf(item, sizeof(item), "%.*s", (int)length, start);
	snprintf(rule->backend, sizeof(rule->backend), "%s", strsep(&what, ":"));
	if (!what || !rule->backend[0])
		return "begin each item with its back end, as in cuda:socket";
	if (parse_value(what, "read=", OMR_ALLOW_READ, rule) ||
	    parse_value(what, "write=", OMR_ALLOW_WRITE, rule))
		return rule->value[0] == '/' ? NULL : "give each path from /";
	if (parse_value(what, "env=", OMR_ALLOW_ENV, rule))
		return rule->value[0] ? NULL : "name a variable after env=";
	parse_value(what, "", strcmp(what, "all") == 0 ? OMR_ALLOW_ALL : OMR_ALLOW_SYSCALL, rule);
	if (rule->kind == OMR_ALLOW_SYSCALL && seccomp_syscall_resolve_name(what) < 0)
		return "after each back end give a system call's name, read=PATH, write=PATH, "
		       "env=VARIABLE or all";
	return NULL;
}

bool omr_allow_rule_next(const char **rest, const char *backend, enum omr_allow_kind kind,
			 struct omr_allow_rule *rule)
{
	while (**rest)
		if (!parse_rule(rest, rule) && rule->kind == kind &&
		    strcmp(rule->backend, backend) == 0)
			return true;
	return false;
}

static bool read_allow_rules(const struct omr_arguments *arguments, struct omr_policy *policy,
			     struct omr_error *err)
{
	const char *option = omr_option_value(arguments, "sandbox-allow");
	const char *text = option ? option : getenv(OMR_SANDBOX_ALLOW_VARIABLE), *remedy = NULL;
	struct omr_allow_rule rule;

	snprintf(policy->allow_rules, sizeof(policy->allow_rules), "%s", text ? text : "");
	if (text && strlen(text) >= sizeof(policy->allow_rules))
		remedy = "shorten it, since a path may be a pattern";
	for (const char *rest = policy->allow_rules; *rest && !remedy;)
		remedy = parse_rule(&rest, &rule);
	if (!remedy)
		return true;
	if (option)
		return omr_option_fail(arguments, "sandbox-allow", remedy, err);
	return omr_fail(err, OMR_ERR_INVALID, OMR_SANDBOX_ALLOW_VARIABLE " is '%.500s'; %s", text,
			remedy);
}

static bool read_mode(const struct omr_arguments *arguments, struct omr_policy *policy,
		      struct omr_error *err)
{
	const char *mode = omr_option_value(arguments, "sandbox");

	policy->best_effort = mode && strcmp(mode, "best-effort") == 0;
	return !mode || policy->best_effort || strcmp(mode, "required") == 0 ||
	       omr_option_fail(arguments, "sandbox", "give required or best-effort", err);
}

static bool read_limits(const struct omr_arguments *arguments, struct omr_limits *limits,
			struct omr_error *err)
{
	*limits = default_limits;
	if (!omr_option_size(arguments, "memory-limit", &limits->memory, err) ||
	    !omr_option_duration(arguments, "kernel-timeout", &limits->kernel_nanoseconds, err) ||
	    !omr_option_size(arguments, "max-request-size", &limits->request_size, err) ||
	    !omr_option_size(arguments, "max-image-size", &limits->image_size, err) ||
	    !omr_option_number(arguments, "max-map-items", &limits->map_items, err) ||
	    !omr_option_size(arguments, "max-output-buffer", &limits->output_size, err))
		return false;
	return (limits->request_size >= SMALLEST_REQUEST_LIMIT &&
		limits->request_size <= OMR_MAX_RECORD) ||
	       omr_option_fail(arguments, "max-request-size", "give a size from 1KiB to 64MiB",
			       err);
}

bool omr_policy_read(const struct omr_arguments *arguments, struct omr_policy *policy,
		     struct omr_error *err)
{
	return read_limits(arguments, &policy->limits, err) && read_mode(arguments, policy, err) &&
	       read_allow_rules(arguments, policy, err);
}
