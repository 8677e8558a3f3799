#include "client/runtime/session/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/runtime/abi/dynamic_loader.h"
#include "client/runtime/debug/device_pointers.h"
#include "client/runtime/debug/symbolize.h"
#include "client/runtime/session/estimate.h"
#include "client/runtime/session/exit_watch.h"
#include "client/runtime/session/registry.h"
#include "client/runtime/session/sync.h"
#include "client/runtime/session/wait.h"

/* A forked child takes the next part of the range, so that no inherited pointer is its own. */
#define GENERATIONS 4
#define GENERATION_SIZE (OMR_DEVICE_ADDRESSES_SIZE / GENERATIONS)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER; /* taken before `lock` */
static struct omr_client_session *_Atomic current;
static struct omr_client_session *inherited;
static unsigned generation; /* how many forks have left a session behind */

void omr_session_lock(void)
{
	pthread_mutex_lock(&lock);
}

void omr_session_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

struct omr_client_session *omr_session_current(void)
{
	return current;
}

void omr_session_set_stage(struct omr_client_session *session, enum omr_session_stage stage)
{
	session->libomp.stopping = true;
	session->stage = stage;
}

static uint64_t own_addresses(void)
{
	return OMR_DEVICE_ADDRESSES +
	       (GENERATIONS - 1 - generation % GENERATIONS) * GENERATION_SIZE;
}

bool omr_session_is_inherited(const void *address)
{
	return generation &&
	       (uintptr_t)address - OMR_DEVICE_ADDRESSES < OMR_DEVICE_ADDRESSES_SIZE &&
	       (uintptr_t)address - own_addresses() >= GENERATION_SIZE;
}

/* Takes the locks, unless a signal handler is forking inside the library, which may hold them. */
static void before_fork(void)
{
	if (omr_thread.in_library)
		return;
	omr_sync_for_child();
	pthread_mutex_lock(&start_lock);
	omr_session_lock();
}

static void after_fork(void)
{
	if (omr_thread.in_library)
		return;
	omr_session_unlock();
	pthread_mutex_unlock(&start_lock);
}

/* Sets the parent's session aside. Freeing its mirrors would only make the child copy pages. */
static void after_fork_in_child(void)
{
	if (current) {
		inherited = current;
		current = NULL;
		generation++;
		omr_shm_close(&inherited->link.shm);
		omr_stats_after_fork(&inherited->stats);
		omr_thread.offloads = false;
		memset(omr_thread.joined, 0, sizeof(omr_thread.joined));
	}
	after_fork();
}

static void prepare_process(void)
{
	pthread_atfork(before_fork, after_fork, after_fork_in_child);
	omr_exit_watch_quick_exit();
}

/* Returns true if the program's calls of the function come to this library. */
static bool is_interposed(const char *name)
{
	return omr_loader_is_own_address(omr_loader_find_first(name));
}

static void find_libomp(struct omr_libomp *libomp)
{
	void *symbol = omr_loader_find(OMR_LIBOMP_SYMBOL, omr_registry_any_address());
	struct omr_loaded_object object;

	if (!omr_loader_object_at(symbol, &object))
		return;
	libomp->addresses = object.addresses;
	*(void **)&libomp->default_device = omr_loader_find_local("omp_get_default_device", symbol);
	*(void **)&libomp->thread_number = omr_loader_find_local("omp_get_thread_num", symbol);
	*(void **)&libomp->in_explicit_task = omr_loader_find_local("omp_in_explicit_task", symbol);
	*(void **)&libomp->task_id = omr_loader_find_local("__kmpc_get_taskid", symbol);
	*(void **)&libomp->connect_tool = omr_loader_find_local("ompt_libomp_connect", symbol);
	libomp->comes_first = !is_interposed("__kmpc_barrier");
}

/*
 * Makes every construct wait if the library would miss the calls at which it must wait otherwise.
 * The C library takes them all if it was loaded first, and a sanitizer may take the clocks.
 */
static void check_interposition(struct omr_client_session *session)
{
	enum omr_wait_mode wait = session->settings.wait;
	bool sees_exits = is_interposed("fexecve") &&
			  (!session->libomp.comes_first || session->libomp.task_id);

	if (wait != OMR_WAIT_ALWAYS &&
	    (!sees_exits || (omr_wait_mode_heeds_clocks(wait) && !is_interposed("clock_gettime"))))
		session->settings.wait = OMR_WAIT_CLOCK_UNAVAILABLE;
}

static bool add_device(struct omr_client_session *session, const struct omr_remote_device *remote,
		       struct omr_error *err)
{
	struct omr_client_device *device = &session->devices[session->device_count];

	*device = (struct omr_client_device){
		.session = session,
		.number = session->device_count++,
		.description = remote->device,
		.server = remote->server,
		.max_request_size = remote->max_request_size,
		.framer = {remote->channel, .wait = omr_wait_for_framer},
	};
	snprintf(device->uid, sizeof(device->uid), "%s/%s/%u", remote->server,
		 remote->device->backend, remote->device->index);
	device->returned.libomp = &session->libomp;
	device->returned.device = device->number;
	omr_spares_init(&device->spares, remote->device->memory);
	omr_stats_add_device(&session->stats, remote);
	return omr_device_variables_read(&device->variables, device->number, err) &&
	       omr_framer_open(&device->framer, err) &&
	       omr_arena_init(&device->event_arena, 2 * (size_t)OMR_MAX_FRAME, err);
}

static bool choose_devices(struct omr_client_session *session, struct omr_error *err)
{
	const struct omr_device_list *available = &session->link.devices;
	uint64_t share;

	for (size_t i = 0; i < available->count; i++)
		if (omr_registry_has_image_for(available->at[i].device->architecture) &&
		    !add_device(session, &available->at[i], err))
			return false;
	if (session->device_count == 0)
		return omr_registry_fail_no_device(session->link.startup_reply, err);
	share = GENERATION_SIZE / session->device_count & ~((UINT64_C(1) << 30) - 1);
	for (uint32_t i = 0; i < session->device_count; i++) {
		session->devices[i].addresses.begin = own_addresses() + i * share;
		session->devices[i].addresses.end = own_addresses() + (i + 1) * share;
	}
	return true;
}

static bool connect_session(struct omr_client_session *session, const char *directory,
			    const char *location, struct omr_error *err)
{
	uint64_t start;
	bool ok;

	omr_session_lock();
	ok = omr_registry_check(err);
	omr_session_unlock();
	if (!ok || !omr_stats_open(&session->stats, &session->settings.report, &session->link.shm,
				   directory, err))
		return false;
	start = omr_stats_begin_wait(&session->stats);
	if (!omr_link_start(&session->link, directory, session->settings.servers, err))
		return false;
	omr_stats_end_wait(&session->stats,
			   &(struct omr_wait){start, OMR_REASON_CONNECTION, .location = location});
	omr_session_lock();
	ok = choose_devices(session, err);
	omr_session_unlock();
	return ok;
}

/* Starts the session. A failure ends the program, so nothing is undone. */
static bool start_session(const char *location, struct omr_error *err)
{
	static pthread_once_t prepared = PTHREAD_ONCE_INIT;
	struct omr_client_session *session = calloc(1, sizeof(*session));
	struct omr_path directory;
	bool ok;

	if (!session)
		return omr_fail_memory(err);
	/* All that needs the dynamic loader comes before the lock. */
	pthread_once(&prepared, prepare_process);
	find_libomp(&session->libomp);
	ok = omr_settings_read(&session->settings, err) &&
	     omr_loader_own_directory(&directory, err);
	check_interposition(session);
	session->process = session->libomp.main_thread = getpid();

	pthread_mutex_lock(&start_lock);
	if (ok)
		omr_symbolize_init(directory.text);
	if (ok && !current && (ok = connect_session(session, directory.text, location, err))) {
		omr_estimate_start(session);
		session->inherited = inherited;
		current = session;
		session = NULL;
	}
	/* After a failure the lock stays taken, so that no other thread tries and fails again. */
	if (ok)
		pthread_mutex_unlock(&start_lock);
	free(session);
	return ok;
}

bool omr_session_get(const char *location, struct omr_client_session **out, struct omr_error *err)
{
	if (!current && !start_session(location, err))
		return false;
	*out = current;
	return true;
}
