"""Collects what the sanitizers find in any process of a test, even one that has no stderr."""

import re

OUR_EXECUTABLES = ("omp-remote", "omp-remoted", "omp-remote-link", "omp-remote-worker")


def built_with_sanitizers(build_dir):
    cache = build_dir / "CMakeCache.txt"
    return cache.exists() and bool(re.search(r"^OMR_SANITIZE:\w+=.+", cache.read_text(), re.M))


class SanitizerLog:
    def __init__(self, folder):
        self._folder = folder
        # Leaks count only in our own executables, whose name ASan puts in place of %b.
        for name in OUR_EXECUTABLES:
            (folder / f"{name}.options").write_text("detect_leaks=1\n")
        log = f"log_path={folder}/report"
        self.env = {
            "ASAN_OPTIONS": f"{log}:detect_leaks=0:include_if_exists={folder}/%b.options",
            "UBSAN_OPTIONS": f"{log}:print_stacktrace=1",
            "TSAN_OPTIONS": log,
        }

    def reports(self):
        return "\n".join(path.read_text() for path in sorted(self._folder.glob("report.*")))
