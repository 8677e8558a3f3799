/*
 * docs/mapping.md, taken literally. It shares no code with the engine and makes no plans: it
 * changes the model as it goes, and undoes a failure by keeping a copy.
 */
#ifndef OMR_TESTS_UNIT_MAPPING_RULES_H
#define OMR_TESTS_UNIT_MAPPING_RULES_H

#include "tests/unit/mapping/model.h"

/* Each of these returns false if the construct breaks a rule. */
bool model_run(struct model *m, const struct omr_construct *construct);
bool model_abandon(const struct model *m, const struct omr_construct *construct);

#endif
