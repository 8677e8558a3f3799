/* Formats the report from a sorted summary. docs/profiling.md defines its figures. */
#ifndef OMR_CLIENT_REPORTER_REPORT_H
#define OMR_CLIENT_REPORTER_REPORT_H

#include "client/reporter/summary.h"

/* Prints the report, one screen long, on standard error. */
void omr_report_print(const struct omr_summary *summary, uint32_t process);
/* Returns the report as JSON, or NULL when memory runs out. */
json_t *omr_report_json(const struct omr_summary *summary, uint32_t process);

#endif
