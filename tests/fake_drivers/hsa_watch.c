/*
 * Sees in which order a packet is written. Its page is read-only while it is
 * watched; each store faults, is judged, and is then let through in a single step.
 */
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "tests/fake_drivers/hsa_state.h"

enum {
	PAGE = 4096,
	TRAP_FLAG = 0x100,
};

static const volatile uint8_t *packet_type;
static volatile sig_atomic_t stored_after_header;
static struct sigaction usual_fault, usual_trap;

static void protect(int protection)
{
	mprotect((void *)((uintptr_t)packet_type & ~(uintptr_t)(PAGE - 1)), PAGE, protection);
}

static void before_store(int number, siginfo_t *info, void *context)
{
	stored_after_header |= *packet_type != HSA_PACKET_TYPE_INVALID;
	protect(PROT_READ | PROT_WRITE);
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

static void after_store(int number, siginfo_t *info, void *context)
{
	protect(PROT_READ);
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

void watch_packet(void *packet)
{
	packet_type = packet;
	sigaction(SIGSEGV,
		  &(struct sigaction){.sa_sigaction = before_store, .sa_flags = SA_SIGINFO},
		  &usual_fault);
	sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = after_store, .sa_flags = SA_SIGINFO},
		  &usual_trap);
	protect(PROT_READ);
}

void stop_watching(void)
{
	if (!packet_type)
		return;
	protect(PROT_READ | PROT_WRITE);
	sigaction(SIGSEGV, &usual_fault, NULL);
	sigaction(SIGTRAP, &usual_trap, NULL);
	rule(!stored_after_header, "a packet was written after its header");
	stored_after_header = false;
	packet_type = NULL;
}
