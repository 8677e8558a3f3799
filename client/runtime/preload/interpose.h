/* Macros for interposing on functions of the C library. */
#ifndef OMR_CLIENT_RUNTIME_PRELOAD_INTERPOSE_H
#define OMR_CLIENT_RUNTIME_PRELOAD_INTERPOSE_H

#include <dlfcn.h>

#define OMR_EXPORT __attribute__((visibility("default")))

/*
 * Defines next_NAME(), which returns the original function. That is looked up at start-up, since a
 * signal handler cannot do so, or earlier if another library's constructor needs it first.
 */
#define OMR_INTERPOSE(name)                                                     \
	__attribute__((constructor)) static __typeof__(name) *next_##name(void) \
	{                                                                       \
		static void *_Atomic original;                                  \
		void *function = original;                                      \
                                                                                \
		if (!function)                                                  \
			original = function = dlsym(RTLD_NEXT, #name);          \
		return (__typeof__(name) *)function;                            \
	}

/* Defines NAME as a function that runs `before`, and then returns what the original returns. */
#define OMR_WRAP(before, type, name, parameters, ...) \
	OMR_INTERPOSE(name)                           \
	OMR_EXPORT type name parameters               \
	{                                             \
		before;                               \
		return next_##name()(__VA_ARGS__);    \
	}

#endif
