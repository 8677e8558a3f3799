#include "server/common/policy.h"

#include <seccomp.h>
#include <stdio.h>
#include <string.h>

static bool parse_value(const char *what, const char *prefix, enum omr_allow_kind kind,
			struct omr_allow_rule *rule)
{
	if (strncmp(what, prefix, strlen(prefix)) != 0)
		return false;
	rule->kind = kind;
	snprintf(rule->value, sizeof(rule->value), "%s", what + strlen(prefix));
	return true;
}

/* Parses the rule of `text` that follows `rule`. Returns the remedy if it is malformed, or NULL. */
static const char *parse_rule(const char *text, struct omr_allow_rule *rule)
{
	const char *start = text + rule->end + strspn(text + rule->end, " ");
	size_t length = strcspn(start, ",");
	char item[sizeof(rule->value)], *what = item;

	rule->end = (size_t)(start - text) + length + (start[length] == ',');
	while (length && start[length - 1] == ' ')
		length--;
	snprintf(item, sizeof(item), "%.*s", (int)length, start);
	snprintf(rule->backend, sizeof(rule->backend), "%s", strsep(&what, ":"));
	if (!what || !rule->backend[0])
		return "begin each item with its backend, as in cuda:socket";
	if (parse_value(what, "read=", OMR_ALLOW_READ, rule) ||
	    parse_value(what, "write=", OMR_ALLOW_WRITE, rule))
		return rule->value[0] == '/' ? NULL : "give each path from /";
	if (parse_value(what, "env=", OMR_ALLOW_ENV, rule))
		return rule->value[0] ? NULL : "name a variable after env=";
	parse_value(what, "", strcmp(what, "all") == 0 ? OMR_ALLOW_ALL : OMR_ALLOW_SYSCALL, rule);
	if (rule->kind == OMR_ALLOW_SYSCALL && seccomp_syscall_resolve_name(what) < 0)
		return "after each backend give a system call's name, read=PATH, write=PATH, "
		       "env=VARIABLE or all";
	return NULL;
}

bool omr_allow_rule_next(const struct omr_policy *policy, const char *backend,
			 enum omr_allow_kind kind, struct omr_allow_rule *rule)
{
	while (policy->allow_rules[rule->end])
		if (!parse_rule(policy->allow_rules, rule) && rule->kind == kind &&
		    strcmp(rule->backend, backend) == 0)
			return true;
	return false;
}

const char *omr_allow_rules_check(const char *text)
{
	struct omr_allow_rule rule = {0};
	const char *remedy = NULL;

	if (strlen(text) >= sizeof((struct omr_policy){0}.allow_rules))
		return "shorten it, since a path may be a pattern";
	while (text[rule.end] && !remedy)
		remedy = parse_rule(text, &rule);
	return remedy;
}
