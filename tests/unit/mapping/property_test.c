/*
 * The engine and the model run the same random programs and must agree after every step.
 *
 * OMR_TEST_FULL=1 runs many more, from a new seed each time. OMR_TEST_SEED sets the seed.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tests/unit/mapping/generator.h"
#include "tests/unit/mapping/machine.h"
#include "tests/unit/mapping/rules.h"
#include "tests/unit/unit.h"

enum {
	PROGRAMS = 2000,
	PROGRAMS_IN_FULL = 100000,
	STEPS = 40, /* in each program */
};

struct trial {
	uint64_t seed;
	unsigned programs;
	struct generator generator;
	struct machine machine;
	struct model model;
	FILE *log; /* the steps of the program in progress */
	char *log_text;
	size_t log_size;
};

static void log_construct(FILE *log, const struct omr_construct *construct, bool abandoned)
{
	static const char *const kinds[] = {"target", "enter", "exit", "update"};

	fprintf(log, "%s%s\n", kinds[construct->kind], abandoned ? ", abandoned" : "");
	for (size_t i = 0; i < construct->count; i++) {
		const struct omr_item *item = &construct->items[i];

		fprintf(log,
			"\tflags %#06" PRIx32 " base %#" PRIx64 " pointer %#" PRIx64
			" span {%#" PRIx64 ", %" PRIu64 ", %" PRIu64 ", %" PRIu64 "}\n",
			item->flags, item->base, item->pointer, item->host.address, item->host.size,
			item->host.repeats, item->host.stride);
	}
}

static void assert_values_equal(const struct values *actual, const struct values *expected)
{
	assert_int_equal(actual->count, expected->count);
	for (size_t i = 0; i < expected->count; i++)
		assert_int_equal(actual->at[i], expected->at[i]);
}

static void assert_outcomes_equal(const struct outcome *actual, const struct outcome *expected)
{
	assert_values_equal(&actual->arguments, &expected->arguments);
	assert_values_equal(&actual->results, &expected->results);
	assert_memory_equal(actual->mapped, expected->mapped, HOST_SIZE);
	assert_memory_equal(actual->privates, expected->privates, HOST_SIZE);
}

static void run_construct(struct trial *t)
{
	const bool abandoned = random_chance(&t->generator, 10);
	struct sample sample;

	/* New host bytes each time, so that a copy too many shows as well as one too few. */
	for (size_t i = 0; i < HOST_SIZE; i++)
		t->machine.host[i] = (uint8_t)random_between(&t->generator, 0, UINT8_MAX);
	generate_construct(&t->generator, t->machine.host, &sample);
	for (size_t i = 0; i < HOST_SIZE; i++)
		t->model.bytes[i].host = t->machine.host[i];

	const struct omr_construct construct = {
		.kind = sample.kind, .items = sample.items, .count = sample.count};

	log_construct(t->log, &construct, abandoned);
	const bool valid =
		abandoned ? model_abandon(&t->model, &construct) : model_run(&t->model, &construct);
	const bool accepted = abandoned ? machine_abandon(&t->machine, &construct)
					: machine_run(&t->machine, &construct);

	if (accepted != valid)
		fail_msg("only the %s refuses this: %s", valid ? "engine" : "model",
			 valid ? t->machine.err.text : "it breaks a rule");
	if (accepted)
		assert_outcomes_equal(&t->machine.outcome, &t->model.outcome);
	else
		assert_int_equal(t->machine.err.cause, OMR_ERR_MAPPING);
}

static void pin_or_unpin(struct trial *t)
{
	const struct variable v = generate_section(&t->generator);
	const enum omr_origin origin = (enum omr_origin)random_between(
		&t->generator, OMR_ORIGIN_DECLARED, OMR_ORIGIN_ASSOCIATED);
	const uint64_t size = origin == OMR_ORIGIN_FUNCTION ? 1 : v.size;

	if (model_unpin(&t->model, v.address)) {
		fprintf(t->log, "unpin %#" PRIx64 "\n", v.address);
		machine_unpin(&t->machine, v.address);
	} else if (model_pin(&t->model, origin, v.address, size)) {
		fprintf(t->log, "pin {%#" PRIx64 ", %" PRIu64 "} with origin %d\n", v.address, size,
			origin);
		machine_pin(&t->machine, origin, v.address, size);
	}
}

static void run_program(struct trial *t)
{
	struct view actual, expected;

	generate_variables(&t->generator);
	for (unsigned step = 0; step < STEPS; step++) {
		if (random_chance(&t->generator, 8))
			pin_or_unpin(t);
		else
			run_construct(t);
		machine_view(&t->machine, &actual);
		model_view(&t->model, &expected);
		assert_views_equal(&actual, &expected);
	}
	machine_clear(&t->machine);
	t->model = (struct model){0};
	assert_int_equal(fseek(t->log, 0, SEEK_SET), 0);
}

static void assert_every_situation_occurred(void)
{
#define AS_STRING(name) #name,
	static const char *const names[] = {SITUATIONS(AS_STRING)};

	for (size_t i = 0; i < SITUATION_COUNT; i++)
		if (!occurrences[i])
			fail_msg("no program led to %s", names[i]);
}

static void the_engine_agrees_with_the_model(void **state)
{
	struct trial *t = *state;

	for (unsigned i = 0; i < t->programs; i++)
		run_program(t);
	assert_every_situation_occurred();
}

static int begin_trial(void **state)
{
	static struct trial t = {.seed = 1, .programs = PROGRAMS};
	const char *full = getenv("OMR_TEST_FULL"), *seed = getenv("OMR_TEST_SEED");

	if (full && strcmp(full, "1") == 0) {
		t.programs = PROGRAMS_IN_FULL;
		t.seed = (uint64_t)time(NULL);
	}
	if (seed)
		t.seed = strtoull(seed, NULL, 0);
	/* Now, because a sanitizer that finds a fault leaves no chance later. */
	print_message("OMR_TEST_SEED=%" PRIu64 " repeats this run\n", t.seed);

	t.generator.state = t.seed;
	t.log = open_memstream(&t.log_text, &t.log_size);
	*state = &t;
	return t.log ? 0 : -1;
}

static int end_trial(void **state)
{
	struct trial *t = *state;

	fclose(t->log);
	if (t->log_size)
		fprintf(stderr,
			"With seed %" PRIu64 ", this program failed at its last step:\n%.*s",
			t->seed, (int)t->log_size, t->log_text);
	free(t->log_text);
	machine_clear(&t->machine);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(the_engine_agrees_with_the_model, begin_trial,
						end_trial),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
