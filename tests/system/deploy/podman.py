"""Podman as an ordinary user runs it, with a store of its own and no change to this machine."""

import json
import os
from contextlib import closing, contextmanager
from pathlib import Path

from harness import ROOT
from harness.process import Process, children
from harness.system.debian import (
    APART,
    NOBODY,
    PATH,
    LONG_TIMEOUT,
    bare_tree,
    kept,
    locked,
    require,
)
from harness.system.namespaces import Namespaces

# Only Podman's namespace has these directories, which an ordinary user can reach.
HOME = Path("/media/home")
SHARED = Path("/media/shared")
BASE = "localhost/bare"

SET_UP = """
    ip link set lo up
    mount -t tmpfs -o mode=755 tmpfs /media
    mount -t tmpfs tmpfs /dev/shm
    mkdir /media/{home,run,shared,source}
    mount --bind "$1" /media/home
    mount --bind "$2" /media/shared
    touch /media/bare.tar && mount --bind "$3" /media/bare.tar
    git ls-files -z --cached --others --exclude-standard |
        tar --create --null --ignore-failed-read --files-from=- | tar --extract -C /media/source
    chown -R nobody /media/{run,source}

    echo nobody:200000:65536 >/media/ids
    mount --bind /media/ids /etc/subuid
    mount --bind /media/ids /etc/subgid
    echo ready
    read -r || true
"""


class Podman:
    """Containers share one private network, and see `shared` as SHARED."""

    def __init__(self, namespaces, shared):
        self.shared = shared
        self._namespaces = namespaces

    def start(self, *arguments, online=False):
        return Process(
            *self._namespaces.enter("mnt", "pid", *(() if online else ("net",))),
            *("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"),
            *("podman", "--runtime=runc", "--cgroup-manager=cgroupfs", "--events-backend=none"),
            "--storage-driver=overlay",
            *arguments,
            env={"PATH": PATH, "HOME": HOME, "TMPDIR": HOME, "XDG_RUNTIME_DIR": "/media/run"},
        )

    def run(self, *arguments, **options):
        return self.start(*arguments, **options).finish(LONG_TIMEOUT)

    def output_of(self, *arguments, **options):
        return self.run(*arguments, **options).succeeded().stdout.strip()

    def inspect(self, name):
        return json.loads(self.output_of("inspect", name))[0]

    def build(self, *targets):
        """Builds the Containerfile's targets from the working tree, and names each for itself."""
        if self.run("image", "exists", BASE).status != 0:
            self.output_of("import", "/media/bare.tar", BASE)
        for target in targets:
            self.output_of(
                *("build", "--format=docker", "--isolation=chroot", "--pull-never"),
                *(f"--build-arg=BASE={BASE}", f"--target={target}", f"--tag={target}"),
                *("--file=/media/source/deploy/Containerfile", "/media/source"),
                online=True,
            )
        self.output_of("image", "prune", "--force")

    def remove_containers(self):
        self.output_of("rm", "--all", "--force", "--time=0")
        self.output_of("volume", "prune", "--force")


@contextmanager
def podman_for_nobody(shared):
    require("podman", "runc", "newuidmap", "git", "ip")
    tree = bare_tree()
    # Podman's own keys keep the layers in it fresh.
    home = kept("podman", lambda directory: os.chown(directory, NOBODY, NOBODY), tree)
    shared.chmod(0o755)
    with locked("podman"):
        holder = Process(*APART, "--net", "bash", "-ec", SET_UP, "-", home, shared, tree, cwd=ROOT)
        try:
            holder.wait_for_output("ready", LONG_TIMEOUT)
            (first,) = children(holder.pid)
            with closing(Namespaces.of(first, "mnt", "pid", "net")) as namespaces:
                podman = Podman(namespaces, shared)
                podman.remove_containers()
                yield podman
        finally:
            holder.finish()
