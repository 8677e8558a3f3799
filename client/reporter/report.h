/* The report on a ledger that has been ranked. docs/profiling.md defines its figures. */
#ifndef OMR_CLIENT_REPORTER_REPORT_H
#define OMR_CLIENT_REPORTER_REPORT_H

#include "client/reporter/summary.h"

/* One screen, on standard error. */
void omr_report_print(const struct omr_summary *summary, uint32_t process);
/* NULL when memory runs out. */
json_t *omr_report_json(const struct omr_summary *summary, uint32_t process);

#endif
