/* Routines that ask about devices, and those that control libomptarget's diagnostics. */
#include <stdio.h>
#include <string.h>

#include "client/runtime/api/entry.h"
#include "client/runtime/session/device_images.h"
#include "core/util/text.h"
#include "core/util/units.h"

#define HOST_UID "HOST"

enum {
	INVALID_DEVICE = -2,
	CONTENTION_GROUP = 0, /* omp_access_cgroup */
};

int omr_api_num_devices(void)
{
	struct omr_client_session *session = omr_session_current();
	struct omr_call call;

	/* libomp asks too, sometimes while we are calling it. */
	if (session)
		return (int)session->device_count;
	omr_call_begin(&call, OMR_ROUTINE("omp_get_num_devices"));
	omr_call_end(&call, true);
	return call.session ? (int)call.session->device_count : 0;
}

/* Returns the device with this number, or NULL for the initial device. */
static const struct omr_client_device *look_up(const char *routine, int64_t number)
{
	struct omr_call call;
	struct omr_client_device *device = omr_call_begin_routine(&call, routine, number);

	omr_call_end(&call, true);
	return device;
}

int omr_api_is_accessible(const void *pointer, size_t size, int number)
{
	(void)size;
	return !look_up(OMR_ROUTINE("omp_target_is_accessible"), number) && pointer;
}

size_t omr_api_gprivate_limit(int number, int group)
{
	const struct omr_client_device *device =
		look_up(OMR_ROUTINE("omp_get_gprivate_limit"), number);

	return device && group == CONTENTION_GROUP ? device->description->shared_memory : 0;
}

int omr_api_team_procs(int number)
{
	const struct omr_client_device *device =
		look_up(OMR_ROUTINE("ompx_get_team_procs"), number);

	return device ? (int)device->description->compute_units : 1;
}

const char *omr_api_uid_from_device(int number)
{
	const struct omr_client_device *device;

	if (number < -1 || number > omr_api_num_devices())
		return NULL;
	device = look_up(OMR_ROUTINE("omp_get_uid_from_device"), number);
	return device ? device->uid : HOST_UID;
}

int omr_api_device_from_uid(const char *uid)
{
	for (int number = 0; uid && number <= omr_api_num_devices(); number++)
		if (strcmp(omr_api_uid_from_device(number), uid) == 0)
			return number;
	return INVALID_DEVICE;
}

int omr_tgt_print_device_info(int64_t number)
{
	const struct omr_client_device *device =
		look_up(OMR_ROUTINE("__tgt_print_device_info"), number);
	struct omr_text line;

	if (!device)
		return 0;
	line = omr_text_format("%s: %s, %s, %s", device->uid, device->description->name,
			       device->description->architecture,
			       omr_size_text(device->description->memory).text);
	puts(omr_text_escaped(line.text).text);
	return 1;
}

void omr_tgt_set_info_flag(uint32_t bits)
{
	struct omr_call call;

	omr_call_begin(&call, OMR_ROUTINE("__tgt_set_info_flag"));
	if (call.session) {
		omr_session_lock();
		call.session->settings.info = bits;
		omr_session_unlock();
	}
	omr_call_end(&call, true);
}

void omr_api_dump_mapping_tables(void)
{
	Omr__ShowTable message = OMR__SHOW_TABLE__INIT;
	struct omr_call call;
	bool ok = true;

	omr_call_begin(&call, OMR_ROUTINE("ompx_dump_mapping_tables"));
	for (uint32_t i = 0; ok && call.session && i < call.session->device_count; i++)
		ok = omr_device_images_run(&call, &call.session->devices[i],
					   OMR__REQUEST__BODY_SHOW_TABLE, &message,
					   OMR_REASON_OUTPUT);
	omr_call_end(&call, ok);
}
