#include "server/policy.h"

bool omr_policy_read(const struct omr_arguments *arguments, struct omr_policy *policy,
		     struct omr_error *err)
{
	return omr_option_size(arguments, "memory-limit", &policy->memory_limit, err);
}
