/*
 * omp-remote-worker: the only program that loads a backend. The broker starts it as
 *
 *	omp-remote-worker probe BACKEND COUNT	to list devices, as a StartupReply on descriptor 3
 *	omp-remote-worker serve BACKEND INDEX	to serve one session's device, through shared memory
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/ipc/startup.h"
#include "core/os/file.h"
#include "core/os/path.h"
#include "core/os/stderr.h"
#include "core/util/units.h"
#include "plugins/sanitizers.h"
#include "server/worker/loop.h"
#include "server/worker/sandbox/sandbox.h"

static struct omr_worker_config startup;
static const char *missing_protection;

#ifdef __SANITIZE_ADDRESS__
/*
 * The leak check cannot work in two cases. A bundle starts its loader as a program, whose data the
 * check then takes for leaks. And without Landlock, the sandbox hides the list of threads.
 */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void)
{
	return getauxval(AT_BASE) == 0 ||
	       (missing_protection && strstr(missing_protection, "Landlock"));
}
#endif

static bool load_backend(const char *name, const struct omr_backend **out, struct omr_error *err)
{
	const struct omr_backend *backend;
	struct omr_path file, path;
	void *module;

	if (!omr_path_format(&file, err, "backend-%s.so", name))
		return false;
	if (!omr_path_beside_executable(file.text, &path, err))
		return omr_fail(err, OMR_ERR_UNSUPPORTED, "this installation has no such backend");
	/* RTLD_GLOBAL lets a backend provide functions to the images that it loads. */
	module = dlopen(path.text, RTLD_NOW | RTLD_GLOBAL);
	backend = module ? dlsym(module, "omr_backend") : NULL;
	if (!backend)
		return omr_fail(err, OMR_ERR_SYSTEM, "%s", dlerror());
	*out = backend;
	return true;
}

/* Reads the broker's configuration, loads the backend and enters the sandbox. */
static bool start_backend(const char *name, bool listing, const struct omr_backend **out,
			  struct omr_error *err)
{
	if (recv(OMR_MONITOR_SOCKET, &startup, sizeof(startup), MSG_TRUNC) != sizeof(startup))
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"omp-remoted has been upgraded since it started; restart it");
	return load_backend(name, out, err) &&
	       omr_sandbox_enter(
		       &(struct omr_sandbox_config){name, (*out)->sandbox_needs, &startup, listing},
		       &missing_protection, err);
}

static bool list_devices(const char *name, uint32_t asked, Omr__StartupReply *reply,
			 struct omr_error *err)
{
	static struct omr_device_info infos[OMR_MAX_DEVICES];
	static Omr__Device devices[OMR_MAX_DEVICES], *pointers[OMR_MAX_DEVICES];
	const struct omr_backend *backend;
	uint32_t count;

	if (!start_backend(name, true, &backend, err) || !backend->count(asked, &count, err))
		return false;
	if (count > OMR_MAX_DEVICES)
		return omr_fail(err, OMR_ERR_UNSUPPORTED, "a server offers at most %d devices",
				OMR_MAX_DEVICES);
	for (uint32_t i = 0; i < count; i++) {
		if (!backend->describe(i, &infos[i], err))
			return false;
		omr__device__init(&devices[i]);
		devices[i].backend = (char *)name;
		devices[i].index = i;
		devices[i].name = infos[i].name;
		devices[i].architecture = infos[i].architecture;
		devices[i].memory = infos[i].memory;
		devices[i].stack_cap = infos[i].stack_cap;
		devices[i].is_gpu = infos[i].is_gpu;
		devices[i].id = infos[i].id;
		devices[i].driver = infos[i].driver;
		devices[i].cuda_version = infos[i].cuda_version;
		devices[i].compute_units = infos[i].compute_units;
		devices[i].shared_memory = infos[i].shared_memory;
		devices[i].compute_mode = infos[i].compute_mode;
		devices[i].missing_protection = (char *)missing_protection;
		pointers[i] = &devices[i];
	}
	reply->devices = pointers;
	reply->n_devices = count;
	return true;
}

static bool probe(const char *name, uint32_t asked)
{
	Omr__StartupReply reply = OMR__STARTUP_REPLY__INIT;
	struct omr_error err;

	return omr_startup_reply_write(OMR_SHM_SOCKET, &reply,
				       list_devices(name, asked, &reply, &err) ? NULL : &err);
}

static bool serve(const char *name, uint32_t index)
{
	const struct omr_backend *backend;
	struct omr_error err;

	if (start_backend(name, false, &backend, &err))
		return omr_worker_serve(backend, index, startup.device_id, &startup.policy);
	omr_print_stderr("", err.text);
	return false;
}

int main(int argc, char **argv)
{
	struct omr_shm broker = {.socket = OMR_SHM_SOCKET};
	uint64_t number;

	if (argc != 4 || !omr_parse_number(argv[3], UINT32_MAX, &number)) {
		omr_print_stderr("", "omp-remote-worker is started by omp-remoted, not by hand");
		return 2;
	}
	omr_path_name_process();
	omr_close_from(OMR_MONITOR_SOCKET + 1); /* a library in the broker may leak descriptors */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (omr_shm_relay_is_gone(&broker))
		return 1;
	return !(strcmp(argv[1], "probe") == 0 ? probe : serve)(argv[2], (uint32_t)number);
}
