/* The log of the fake driver that a test is linked with. */
#ifndef OMR_TESTS_UNIT_GPU_DRIVER_LOG_H
#define OMR_TESTS_UNIT_GPU_DRIVER_LOG_H

/* Starts the log afresh. */
void clear_log(void);
/* Each of these fails the test unless it holds. */
void assert_logged(const char *text);
void assert_no_violation(void);

#endif
