"""omp-remote as people meet it: a built tree, a user with a home of their own, and a server."""

import functools
import json
import re
import shutil
import signal
import tempfile
from pathlib import Path

from harness.process import TIMEOUT, Process, descendants


class Product:
    """A build tree or an installed tree; they have the same shape."""

    def __init__(self, prefix):
        self.prefix = Path(prefix).resolve()
        self.client = self.prefix / "bin/omp-remote"
        self.daemon = self.prefix / "bin/omp-remoted"
        self.private = self.prefix / "lib/omp-remote"
        self.drop_in = self.private / "drop-in"

    def copy(self, prefix):
        """Returns a copy of the programs and libraries, which a test may change."""
        for directory in ("bin", "lib/omp-remote"):
            shutil.copytree(self.prefix / directory, Path(prefix, directory), symlinks=True)
        return Product(prefix)

    @functools.cached_property
    def link_flags(self):
        """The flags of `cflags` that link the library in."""
        with tempfile.TemporaryDirectory(prefix="omr-") as home:
            user = User(self, Path(home, "user"), {"ASAN_OPTIONS": "detect_leaks=0"})
            result = user.omp_remote("run", "--", self.client, "cflags")
        flags = result.succeeded().stdout.split()
        return tuple(flags[flags.index("--start-no-unused-arguments") :])


class User:
    """Runs commands with a fresh home, and with nothing of the tester's own environment."""

    def __init__(self, product, home, env):
        self.product = product
        self.home = home
        self.config = home / "config/omp-remote"
        home.mkdir()
        (home / "run").mkdir(mode=0o700)
        (home / "flags").mkdir()
        self.env = {
            "PATH": "/usr/bin:/bin",
            "HOME": home,
            "TMPDIR": home,
            "XDG_CONFIG_HOME": home / "config",
            "XDG_CACHE_HOME": home / "cache",
            "XDG_STATE_HOME": home / "state",
            "XDG_RUNTIME_DIR": home / "run",
            "OMP_TARGET_OFFLOAD": "MANDATORY",
            **env,
        }

    def start(self, *command, env=None, **options):
        """Starts a command in the home directory. A variable that is None in `env` is unset."""
        merged = {**self.env, **(env or {})}
        variables = {name: str(value) for name, value in merged.items() if value is not None}
        return Process(*command, env=variables, cwd=self.home, **options)

    def run(self, *command, timeout=TIMEOUT, **options):
        return self.start(*command, **options).finish(timeout)

    def omp_remote(self, *arguments, **options):
        return self.run(self.product.client, *arguments, **options)

    def omp_remoted(self, *arguments, **options):
        return self.run(self.product.daemon, *arguments, **options)

    def offload(self, address, *command, **options):
        return self.omp_remote("run", "--server", address, "--", *command, **options)

    def run_preloaded(self, *command, **options):
        """Runs a command from a shell that has evaluated `omp-remote env`."""
        script = 'lines=$("$0" env) && eval "$lines" && exec "$@"'
        return self.run("sh", "-c", script, self.product.client, *command, **options)

    @property
    def key(self):
        return self.omp_remote("key").succeeded().stdout.strip()


class Server:
    """A real omp-remoted on a free loopback port, run by `admin`, with `user` authorised."""

    def __init__(self, admin, user, backend, env, options=(), listen="127.0.0.1:0", enter=()):
        self.admin = admin
        self.user = user
        self.state = admin.home / "server"
        self.manage("authorize", user.key, "tester").succeeded()

        options = ["--state-dir", self.state, "--listen", listen, *options]
        options += ["--backend", backend] if backend else []
        # The one hole in the sandbox, for tests/e2e/programs/flag.h.
        env = {"LIBOMPTARGET_REMOTE_SANDBOX_ALLOW": f"host:write={user.home}/flags", **(env or {})}
        self.process = admin.start(*enter, admin.product.daemon, "serve", *options, env=env)
        self.process.wait_for_output("\n")
        ready = re.fullmatch(r"listening on ((\S+)@([\d.]+:\d+))\n", self.process.stdout)
        assert ready, self.process.stdout
        self.address, self.key, self.endpoint = ready.groups()

    def manage(self, *arguments):
        return self.admin.omp_remoted(*arguments, "--state-dir", self.state)

    def start(self, *command, **options):
        """Starts the user's program with its target regions on this server."""
        client = self.user.product.client
        return self.user.start(client, "run", "--server", self.address, "--", *command, **options)

    def run(self, *command, timeout=TIMEOUT, **options):
        return self.start(*command, **options).finish(timeout)

    def run_with_variable(self, *command, env=None, **options):
        """Runs the user's program with LIBOMPTARGET_PLUGIN=remote, and no preload."""
        remote = {"LIBOMPTARGET_PLUGIN": "remote", "LIBOMPTARGET_REMOTE_SERVERS": self.address}
        return self.user.run(*command, env={**remote, **(env or {})}, **options)

    @property
    def workers(self):
        return descendants(self.process.pid, "omp-remote-worker")

    def sessions(self):
        return json.loads(self.manage("sessions", "--json").succeeded().stdout)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.finish()
