/*
 * The table of calls that makes a kind of device available to a worker. The table is internal:
 * backends are built and installed with the worker, so it may change in any release.
 *
 * A backend is a shared object named backend-NAME.so that exports `omr_backend`. It loads,
 * allocates, copies and launches. Every mapping rule stays in the worker, which also checks each
 * device address before a backend sees it.
 *
 * A process has at most one device open, so no call names the device and a backend's state is
 * static. One thread makes every call. The device has one queue. Calls that queue work take effect
 * in the order made, and may return before or after the work is done.
 *
 * The worker loads a backend before it enters its sandbox. So a backend links no driver, but loads
 * one in `count` or `open`. docs/backends.md has the rest.
 *
 * A call that returns false has filled in err and changed no output. With the cause OMR_ERR_FAULT
 * the device is lost: only `progress` and `close` follow.
 */
#ifndef OMR_PLUGINS_BACKEND_H
#define OMR_PLUGINS_BACKEND_H

#include <inttypes.h>
#include <stddef.h>

#include "core/util/error.h"

enum {
	OMR_BACKEND_ALIGNMENT = 64, /* the least alignment of every allocation */
	OMR_ONLY_GPUS = INT32_MAX,  /* asks `count` to leave out a backend's CPU devices */
	OMR_ABI_OF_CLANG_23 = 5,    /* the `abi_version` from which the implicit argument is last */
};

/* These handles are never defined. Each backend casts them to and from structs of its own. */
struct omr_module;
struct omr_kernel;

struct omr_device_info {
	char name[128];
	char architecture[64]; /* "x86_64", "sm_90", "gfx90a:sramecc+:xnack-" */
	uint64_t memory;
	uint64_t stack_cap; /* the most stack that one kernel thread can have */
	bool is_gpu;	    /* true of any accelerator; a program numbers those first */

	/* Each of these may be empty or 0. Device in proto/session.proto describes them. */
	char id[64], driver[64], compute_mode[32];
	uint32_t cuda_version, shared_memory, compute_units;
};

enum omr_log_level {
	OMR_LOG_NOTICE,	     /* always shown, as for a setting that was capped */
	OMR_LOG_LAUNCH_INFO, /* shown under bit 16 of LIBOMPTARGET_INFO */
};

/* What the program asked of its device. A setting of 0 leaves the choice to the backend. */
struct omr_settings {
	const char *device_id;		      /* as `describe` gave it */
	uint32_t device_number, device_count; /* in the program's numbering */
	uint64_t stack_size;		      /* as requested: the backend caps it */
	uint64_t heap_size;
	uint64_t shared_memory_size;
	uint32_t num_teams, teams_thread_limit, num_threads, thread_limit;
	/* OpenMP's other variables for this device, as NAME=VALUE. They last only during `open`. */
	char *const *variables;
	size_t variable_count;
	bool times_each_kernel; /* if false, brief kernels may be timed, and finish, together */
	bool is_debugged;	/* a debugger in another process must be able to read the images */
	bool is_under_valgrind;
	uint64_t memory_limit; /* the worker enforces it; keep spare memory well below it */
	uint64_t output_limit; /* how much of a kernel's output may wait in a driver's buffer */
	/* Sends the user one line. Kernels print through this process's stdout and stderr. */
	void (*log)(enum omr_log_level level, const char *format, ...) OMR_PRINTF(2, 3);
	/* Fails the running kernel and ends the process. Any thread of a CPU kernel may call it. */
	void (*abort)(const char *reason) __attribute__((noreturn));
	/* Returns true if kernels' recent output contains the text. */
	bool (*printed)(const char *text);
	/*
	 * Reports omr_progress.launches to the worker; may be NULL. A call that waits for several
	 * launches calls this as each one ends, so that they are not timed as one kernel.
	 */
	void (*advance)(uint64_t launches);
};

/* What a symbol of an image names. The values are those of Symbol.Kind in the protocol. */
enum omr_symbol_kind {
	OMR_SYMBOL_KERNEL,
	OMR_SYMBOL_VARIABLE,
	OMR_SYMBOL_INDIRECT_FUNCTION, /* names a word that holds the function's address */
	OMR_SYMBOL_CONSTRUCTOR,	      /* this and the next are kernels that the worker launches */
	OMR_SYMBOL_DESTRUCTOR,
	OMR_SYMBOL_VIRTUAL_TABLE, /* names a word that holds its address; an image may lack it */
};

struct omr_symbol {
	enum omr_symbol_kind kind;
	const char *name;
	uint64_t host_address;
	uint64_t size; /* a variable that is smaller on the device is an error */

	/* The backend's `load` sets these. */
	uint64_t address;	   /* of a variable, or of a function or virtual table itself */
	struct omr_kernel *kernel; /* for the other kinds; lasts as long as the module */
	/* Names a call by which a kernel may print, or is NULL. Those before a trap do not count.
	 */
	const char *printing_call;
};

/* An image and its symbols, which the worker keeps until `unload`. The bytes are untrusted. */
struct omr_backend_image {
	void *bytes;
	size_t size;
	struct omr_symbol *symbols;
	size_t symbol_count;

	/* The backend's `load` sets these. */
	struct omr_module *module;
	uint64_t base;	      /* with `caller_stack`: where its code is loaded, for a backtrace */
	bool has_destructors; /* if not, no program waits for the image to unload */
};

/* What a kernel does if the device lacks its dynamic shared memory. The values are LLVM's. */
enum omr_shared_fallback {
	OMR_FALLBACK_NONE,
	OMR_FALLBACK_NULL,
	OMR_FALLBACK_GLOBAL_MEMORY,
};

struct omr_launch_size {
	uint64_t teams, threads; /* the threads of each team */
};

struct omr_launch {
	struct omr_kernel *kernel;
	uint32_t abi_version; /* of the compiler's argument struct: 1, 2, 3 or 5 */
	/* The program's arguments, one word each. The backend adds any implicit one. */
	const uint64_t *arguments;
	size_t argument_count;
	int32_t teams[3];    /* 0 is unspecified; teams[0] is -1 without a teams construct */
	uint32_t threads[3]; /* 0 is unspecified */
	uint64_t trip_count; /* 0 is unknown */
	uint32_t shared_memory;
	enum omr_shared_fallback shared_fallback;
	struct omr_launch_size *size; /* omr_backend_log_launch() sets this */
};

struct omr_progress {
	uint64_t launches;    /* how many calls of `launch` are known to have finished well */
	uint64_t nanoseconds; /* the time of those launches, as measured on the device */
	bool idle;	      /* all that was queued has finished */
};

enum omr_access {
	OMR_ACCESS_READ,    /* is enough to load a library */
	OMR_ACCESS_WRITE,   /* includes reading, and ioctl on a device */
	OMR_ACCESS_EXECUTE, /* includes reading; needs OMR_NEEDS_TOOLS */
};

enum omr_need {
	OMR_NEEDS_DRIVER = 1,	   /* to use ioctl, /sys and the like; denials are logged */
	OMR_NEEDS_TOOLS = 2,	   /* to start programs, which stay in the sandbox */
	OMR_NEEDS_SCRATCH_DIR = 4, /* to write files */
	OMR_NEEDS_LISTENER = 8,	   /* to make a local socket, though never to connect it */
};

/* What a backend's `prepare` is given, to add to the sandbox before the worker enters it. */
struct omr_sandbox {
	bool listing; /* this process only lists devices, and will have no client */
	/*
	 * With OMR_NEEDS_SCRATCH_DIR, the worker's own writable directory, which is also TMPDIR.
	 * Its files may come back in a later run of the same client key and backend, but in no
	 * other. The string lasts as long as the process.
	 */
	const char *scratch_dir;
	/* Grants whatever matches a glob(3) pattern now, and all beneath it. */
	void (*allow)(const char *pattern, enum omr_access access);
	/* Grants reading the shared libraries in a directory, and none of its other files. */
	void (*allow_libraries)(const char *directory);
};

/*
 * What a backend needs beyond what every worker has: memory, threads, and reading the system's
 * libraries and any others on the dynamic loader's path.
 */
struct omr_sandbox_needs {
	unsigned needs; /* enum omr_need */
	/* Patterns, such as "CUDA_*", for the variables that stay visible. Ends with NULL. */
	const char *const *variables;
	/*
	 * What the driver tries and can do without: system calls, separated by spaces, and patterns
	 * for files. They are denied like any others, but not logged. Each may be NULL.
	 */
	const char *optional_calls;
	const char *const *optional_files;
	/*
	 * Runs before any other call, with no sandbox yet; may be NULL. It may read files, set
	 * variables and wait for a child process, but must load no driver and start no thread.
	 */
	bool (*prepare)(const struct omr_sandbox *sandbox, struct omr_error *err);
};

struct omr_backend {
	const struct omr_sandbox_needs *sandbox_needs;

	/*
	 * Counts the devices to offer. `asked` is the COUNT of --backend NAME:COUNT, or 0. On a
	 * machine without the driver, or without a device, it fails and says so.
	 */
	bool (*count)(uint32_t asked, uint32_t *count, struct omr_error *err);
	/* Describes one device. It is called after `count`, in a process that opens no device. */
	bool (*describe)(uint32_t index, struct omr_device_info *info, struct omr_error *err);

	/* Returns the stack size for the calling thread. NULL unless kernels run on that thread. */
	size_t (*caller_stack)(const struct omr_settings *settings);
	/* Opens a device. `settings` outlives it. OMR_ERR_BUSY means another process has it. */
	bool (*open)(uint32_t index, const struct omr_settings *settings, struct omr_error *err);
	/* Frees the device and all that it allocated. Every module has been unloaded first. */
	void (*close)(void);

	/* Loads an image, runs the constructors inside it, and fills in the symbols. */
	bool (*load)(struct omr_backend_image *image, struct omr_error *err);
	/* Waits for the queue and runs the image's destructors. Always frees the module. */
	bool (*unload)(struct omr_module *module, struct omr_error *err);

	/*
	 * Allocates `size` bytes, never 0. Fails with OMR_ERR_NO_MEMORY when the device is full. A
	 * backend clears what its driver hands out, so that no other process's data remains.
	 */
	bool (*allocate)(uint64_t size, uint64_t *address, struct omr_error *err);
	/* Queues a release: earlier work may still use the memory. `size` is as allocated. */
	void (*release)(uint64_t address, uint64_t size);
	/* Returns true if the bytes are in a kernel's own static or allocated memory. May be NULL.
	 */
	bool (*owns)(uint64_t address, uint64_t size);

	/* Optional. Returns how many bytes no program holds, or UINT64_MAX if that is unknown. */
	uint64_t (*free_memory)(void);

	/* Queues a copy to the device. The caller may reuse `from` as soon as this returns. */
	bool (*write)(uint64_t to, const void *from, size_t size, struct omr_error *err);
	/*
	 * Waits for the queue, then fills `to`. The next calls will probably read the `following`
	 * bytes after these, so a backend may start fetching them.
	 */
	bool (*read)(void *to, uint64_t from, size_t size, uint64_t following,
		     struct omr_error *err);
	/*
	 * Optional. Like `read`, but saves a copy: returns the bytes where they are, and they last
	 * until the next call. Returns NULL if it cannot, and the caller then uses `read`.
	 */
	const void *(*view)(uint64_t from, size_t size, uint64_t following);
	/* Queues a copy within the device. The ranges overlap only if the program erred. */
	bool (*copy)(uint64_t to, uint64_t from, uint64_t size, struct omr_error *err);
	/* Queues a kernel. Nothing in `launch` is needed once this returns. */
	bool (*launch)(const struct omr_launch *launch, struct omr_error *err);

	/*
	 * Reports the queue's progress. With `wait`, it first waits until the queue is idle and
	 * kernels' output has been written. A fault fails this call, which even then sets
	 * `progress`: the first launch that it does not count caused the fault.
	 */
	bool (*progress)(bool wait, struct omr_progress *progress, struct omr_error *err);
};

extern __attribute__((visibility("default"))) const struct omr_backend omr_backend;

/* Records a launch's size, and logs it in stock libomptarget's words, which scripts parse. */
static inline void omr_backend_log_launch(const struct omr_settings *settings,
					  const struct omr_launch *launch, const char *kernel,
					  uint64_t blocks, uint64_t threads, const char *mode)
{
	*launch->size = (struct omr_launch_size){blocks, threads};
	settings->log(OMR_LOG_LAUNCH_INFO,
		      "Launching kernel %s with %" PRIu64 " blocks and %" PRIu64
		      " threads in %s mode",
		      kernel, blocks, threads, mode);
}

/* Warns the user if the program asked for more stack than `cap`. `reason` explains the cap. */
static inline void omr_backend_warn_of_stack(const struct omr_settings *settings, uint64_t cap,
					     const char *reason)
{
	if (settings->stack_size > cap)
		settings->log(OMR_LOG_NOTICE,
			      "Scratch memory size will be set to %" PRIu64
			      ", not the requested %" PRIu64 " (LIBOMPTARGET_STACK_SIZE): %s",
			      cap, settings->stack_size, reason);
}

/* Fails if a variable is smaller on the device than on the host. */
static inline bool omr_backend_check_variable(const char *name, uint64_t on_host,
					      uint64_t on_device, struct omr_error *err)
{
	return on_device >= on_host ||
	       omr_fail(err, OMR_ERR_INVALID,
			"the variable %.500s has %" PRIu64 " bytes on the host but %" PRIu64
			" on the device; give it a type of one size on both",
			name, on_host, on_device);
}

#endif
