#include "server/worker/session/crash.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include "core/util/source_location.h"
#include "server/worker/session/allocations.h"
#include "server/worker/session/events.h"
#include "server/worker/session/host_pointers.h"

enum {
	MAX_FRAMES = 32,
	NULL_RANGE = 64 << 10, /* Linux maps nothing below this */
	NEAR = 256 << 20,      /* after a variable */
	JUST_BEFORE = 4 << 10,
	NEAR_STACK = 64 << 10,
};

static const struct omr_worker *watched;

/* One process has one crash, so this needs no stack, of which little may be left. */
static struct {
	uint64_t first; /* the instruction at which the kernel's own frames begin */
	Omr__Crash__Frame frames[MAX_FRAMES], *pointers[MAX_FRAMES];
	size_t count;
} trace;

/* Returns only in the first thread that calls it. The others wait for the process to end. */
static void claim_crash(void)
{
	static atomic_bool claimed;

	while (atomic_exchange(&claimed, true))
		pause();
}

static struct omr_text name_of(const struct omr_entry *entry)
{
	struct omr_short_string name = omr_source_expression(entry->name);

	return omr_text_format("%s%s%s (%" PRIu64 " bytes)",
			       name.text[0] ? "'" : "a mapped variable", name.text,
			       name.text[0] ? "'" : "", entry->host.end - entry->host.begin);
}

static bool is_better(const struct omr_entry *entry, const struct omr_entry *best, uint64_t address)
{
	if (entry->origin == OMR_ORIGIN_FUNCTION || entry->device > address + JUST_BEFORE ||
	    omr_entry_translate(entry, entry->host.end) + NEAR < address)
		return false;
	return !best || entry->device > best->device;
}

struct omr_text omr_crash_describe_address(const struct omr_worker *worker, uint64_t address)
{
	const struct omr_table *table = &worker->table;
	struct omr_entry *entry = omr_table_containing(table, address), *nearest = NULL;
	const struct omr_range *allocated = omr_allocations_last_until(worker, address);

	if (address < NULL_RANGE)
		return omr_text_format("a null pointer%s", address ? " plus an offset" : "");
	if (entry)
		return omr_text_format(
			"the host's address of %s. That is mapped, but this pointer to it "
			"was not translated: map the pointer too",
			name_of(entry).text);
	while ((entry = omr_table_next(table, entry)))
		if (is_better(entry, nearest, address))
			nearest = entry;
	if (allocated && address < allocated->end + NEAR &&
	    (!nearest || allocated->begin > nearest->device))
		return omr_text_format(
			"at offset %" PRIu64 " of %" PRIu64 " bytes from omp_target_alloc",
			address - allocated->begin, allocated->end - allocated->begin);
	if (!nearest)
		return (struct omr_text){""};
	if (address < nearest->device)
		return omr_text_format("%" PRIu64 " bytes before %s", nearest->device - address,
				       name_of(nearest).text);
	return omr_text_format("%s, at offset %" PRIu64 " of %s",
			       address < omr_entry_translate(nearest, nearest->host.end)
				       ? "inside"
				       : "past the end",
			       address - nearest->device, name_of(nearest).text);
}

static void add_frame(uint64_t instruction)
{
	Omr__Crash__Frame *frame = trace.pointers[trace.count] = &trace.frames[trace.count];
	Dl_info found = {0};

	trace.count++;
	omr__crash__frame__init(frame);
	dladdr((void *)instruction, &found);
	for (size_t i = 0; found.dli_fbase && i < watched->images.count; i++)
		if (watched->images.at[i]->code.base == (uintptr_t)found.dli_fbase) {
			frame->image = watched->images.at[i]->id;
			frame->address = instruction - (uintptr_t)found.dli_fbase;
		}
	if (!frame->image && found.dli_fname)
		frame->name =
			(char *)(found.dli_sname ? found.dli_sname : basename(found.dli_fname));
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *unused)
{
	uint64_t instruction = _Unwind_GetIP(context);

	(void)unused;
	/* A caller's address is that after its call, which may be on the next line. */
	if (instruction && (trace.count || instruction == trace.first))
		add_frame(instruction - (trace.count != 0));
	return trace.count < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static bool is_near_stack_pointer(uint64_t address, const greg_t *registers)
{
	uint64_t pointer = (uint64_t)registers[REG_RSP];

	return omr_max(address, pointer) - omr_min(address, pointer) < NEAR_STACK;
}

/* Sends the faulting instruction alone. Unwinding needs the heap, which the kernel may have ruined.
 */
static void send_first_frame(Omr__Crash crash, uint64_t instruction)
{
	Omr__Crash__Frame frame = OMR__CRASH__FRAME__INIT;

	frame.image = watched->last_image.id;
	frame.address = instruction - watched->last_image.code.base;
	crash.frames = &(Omr__Crash__Frame *){&frame};
	crash.n_frames = frame.address < watched->last_image.code.size;
	omr_events_send_crash(&crash);
}

static void send_crash(const siginfo_t *info, greg_t *registers)
{
	static struct omr_text memory;
	Omr__Crash crash = OMR__CRASH__INIT;

	crash.has_address = (info->si_signo == SIGSEGV || info->si_signo == SIGBUS) &&
			    info->si_code > 0 && info->si_code != SI_KERNEL;
	crash.address = crash.has_address ? (uintptr_t)info->si_addr : 0;
	if (crash.has_address && is_near_stack_pointer(crash.address, registers)) {
		crash.memory = (char *)"beyond the thread's stack; raise LIBOMPTARGET_STACK_SIZE";
		crash.is_complete = true;
	}
	/* A call through a wild pointer leaves no code to unwind, so this steps back into the call.
	 */
	if (crash.has_address && crash.address == (uint64_t)registers[REG_RIP]) {
		registers[REG_RIP] = *(const greg_t *)registers[REG_RSP] - 1;
		registers[REG_RSP] += (greg_t)sizeof(greg_t);
	}
	trace.first = (uint64_t)registers[REG_RIP];
	send_first_frame(crash, trace.first);
	_Unwind_Backtrace(visit_frame, NULL);
	crash.frames = trace.pointers;
	crash.n_frames = trace.count;
	if (crash.has_address && !crash.is_complete) {
		memory = omr_crash_describe_address(watched, crash.address);
		crash.memory = memory.text;
	}
	crash.is_complete = true;
	omr_events_send_crash(&crash);
}

static void handle_signal(int number, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	uint64_t function = omr_host_pointers_find_function((uint64_t)registers[REG_RIP]);
	sigset_t crashing;

	if (number == SIGSEGV && function) {
		registers[REG_RIP] = (greg_t)function;
		return;
	}
	claim_crash();
	/* Only image code is reported, as the worker's own may have crashed with a lock held. */
	if (watched->framer.channel->state->worker.activity[0])
		send_crash(info, registers);
	signal(number, SIG_DFL);
	sigemptyset(&crashing);
	sigaddset(&crashing, number);
	pthread_sigmask(SIG_UNBLOCK, &crashing, NULL);
	raise(number);
}

void omr_crash_watch(const struct omr_worker *worker)
{
	static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
	struct sigaction action = {.sa_sigaction = handle_signal,
				   .sa_flags = SA_SIGINFO | SA_ONSTACK};

	watched = worker;
	/* A second fault, in the handler, then kills the process at once. */
	for (size_t i = 0; i < OMR_LENGTH(signals); i++)
		sigaddset(&action.sa_mask, signals[i]);
	for (size_t i = 0; i < OMR_LENGTH(signals); i++)
		sigaction(signals[i], &action, NULL);
}

void omr_crash_abort(const char *reason)
{
	const char *activity = watched->framer.channel->state->worker.activity;
	struct omr_error err;

	claim_crash();
	omr_error_set(&err, OMR_ERR_FAULT, "%.*s: %s", (int)strcspn(activity, "\n"), activity,
		      reason);
	snprintf(err.where, sizeof(err.where), "%s", omr_source_location(watched->location).text);
	omr_events_send_failure(watched->request->id, &err);
	_exit(1);
}
