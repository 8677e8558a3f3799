/* The backend's own declarations of the CUDA driver API, held against NVIDIA's header. */
#include <cuda.h>
#include <string.h>

#include "plugins/cuda/driver_symbols.h"
#include "tests/unit/unit.h"

#define TEXT(name) #name
#define EXPANDED(name) TEXT(name)

static void constants_agree(UNUSED void **state)
{
#define CHECK_CONSTANT(name, value) assert_int_equal(name, value);
	OMR_CUDA_CONSTANTS(CHECK_CONSTANT)
	assert_ptr_equal(CU_LAUNCH_PARAM_BUFFER_POINTER, OMR_CUDA_PARAMETER_BUFFER);
	assert_ptr_equal(CU_LAUNCH_PARAM_BUFFER_SIZE, OMR_CUDA_PARAMETER_SIZE);
	assert_null(CU_LAUNCH_PARAM_END);
}

static void prototypes_agree(UNUSED void **state)
{
	/* NOLINTBEGIN(bugprone-macro-parentheses): a declarator */
#define CHECK_TYPE(name, suffix, parameters)                                      \
	if (!__builtin_types_compatible_p(__typeof__(name), unsigned parameters)) \
		fail_msg("%s has other parameters", #name);
	/* NOLINTEND(bugprone-macro-parentheses) */
	OMR_CUDA_CALLS(CHECK_TYPE)
}

/* The header turns a call's name into its current symbol. */
static void symbols_agree(UNUSED void **state)
{
	/* CUDA 13 moved on to a _v2, which older drivers lack. */
#undef cuEventElapsedTime
#define CHECK_SYMBOL(name, suffix, parameters) assert_string_equal(EXPANDED(name), #name #suffix);
	OMR_CUDA_CALLS(CHECK_SYMBOL)
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(constants_agree),
		cmocka_unit_test(prototypes_agree),
		cmocka_unit_test(symbols_agree),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
