/* The versions of clang whose programs omp-remote can run. */
#ifndef OMR_CORE_UTIL_CLANG_VERSIONS_H
#define OMR_CORE_UTIL_CLANG_VERSIONS_H

#define OMR_OLDEST_CLANG 15
#define OMR_NEWEST_CLANG 23
#define OMR_OLDEST_FLANG 19

#define OMR_QUOTE(text) #text
/* Spells the versions from `oldest` to `newest` as a string literal, for a message. */
#define OMR_CLANG_RANGE(oldest, newest) "clang " OMR_QUOTE(oldest) " to " OMR_QUOTE(newest)
#define OMR_SUPPORTED_CLANGS OMR_CLANG_RANGE(OMR_OLDEST_CLANG, OMR_NEWEST_CLANG)

#endif
