"""Collects what the sanitizers find in any process of a test, even one that has no stderr."""

import re

# Leaks count only in our own executables, and a kernel's crash is the product's to report.
ASAN_OPTIONS_FOR = {
    "omp-remote": "detect_leaks=1",
    "omp-remoted": "detect_leaks=1",
    "omp-remote-link": "detect_leaks=1",
    "omp-remote-worker": "detect_leaks=1 handle_segv=0",
}
# libomp leaks when teams change size. libzmq and libomp synchronise in ways that TSan cannot see.
SUPPRESSIONS = {
    "leaks": "leak:libomp.so\n",
    "races": "called_from_lib:libzmq.so\ncalled_from_lib:libsodium.so\ncalled_from_lib:libomp.so\n",
}


def built_with_sanitizers(build_dir):
    """The value of -fsanitize=, which may be empty."""
    cache = build_dir / "CMakeCache.txt"
    found = cache.exists() and re.search(r"^OMR_SANITIZE:\w+=(.*)", cache.read_text(), re.M)
    return found[1] if found else ""


def applies(test, sanitizers):
    """Returns whether a test runs on a build with this value of -fsanitize=."""
    marked = test.get_closest_marker
    if not sanitizers:
        return True
    if marked("unsanitized"):
        return False
    if sanitizers == "thread":
        return bool(marked("threaded")) and not marked("toolchains")
    is_repeat_with_other_clang = "clang" in test.fixturenames and marked("toolchains")
    return not is_repeat_with_other_clang or bool(marked("abi"))


class SanitizerLog:
    def __init__(self, directory):
        self._directory = directory
        for executable, options in ASAN_OPTIONS_FOR.items():
            (directory / f"{executable}.options").write_text(options)
        for name, patterns in SUPPRESSIONS.items():
            (directory / name).write_text(patterns)
        log = f"log_path={directory}/report"
        # ASan puts the name of the executable in place of %b.
        leaks = f"detect_leaks=0:include_if_exists={directory}/%b.options"
        races = f"suppressions={directory}/races:report_thread_leaks=0:atexit_sleep_ms=50"
        self.env = {
            # gcc 12's leak check misreads the thread-local blocks of glibc 2.36, and crashes.
            "ASAN_OPTIONS": f"{log}:{leaks}:intercept_tls_get_addr=0",
            "LSAN_OPTIONS": f"suppressions={directory}/leaks:print_suppressions=0",
            "UBSAN_OPTIONS": f"{log}:print_stacktrace=1",
            "TSAN_OPTIONS": f"{log}:handle_segv=0:{races}",
        }

    def reports(self):
        return "\n".join(path.read_text() for path in sorted(self._directory.glob("report.*")))
