"""A Debian machine that boots systemd under QEMU, with no network, and a root shell on it."""

import re
import select
import shlex
import shutil
import signal
import socket
import tempfile
from contextlib import contextmanager
from pathlib import Path

from harness.process import Process, Result, wait_until
from harness.system import debian
from harness.system.debian import LONG_TIMEOUT, output_of

# Each request is a command, and each reply a status and two outputs. All end in a NUL.
SHELL = r"""#!/bin/bash
exec 3<>/dev/ttyS1
stty raw -echo <&3
printf 'booted\0' >&3
while IFS= read -r -d '' -u 3 command; do
    bash -e -c "$command" >/run/stdout 2>/run/stderr 3>&-
    printf '%s\0' $? "$(</run/stdout)" "$(</run/stderr)" >&3
done
"""
SHELL_UNIT = """
[Service]
Type=idle
User=root
WorkingDirectory=/root
ExecStart=/usr/local/sbin/test-shell
"""


def kernel():
    depends = output_of("apt-cache", "depends", "linux-image-cloud-amd64")
    return debian.file_from(re.search(r"Depends: (linux-image-\S+)", depends)[1], "boot/vmlinuz-*")


def disk_with(dependencies):
    def make(directory):
        tree = debian.unpack_bare_tree(directory / "tree")
        debian.install(tree, f"systemd, {dependencies}")
        shutil.rmtree(tree / "var/lib/apt/lists")  # An emulated apt takes minutes to read them.
        (tree / "usr/local/sbin/test-shell").write_text(SHELL)
        (tree / "usr/local/sbin/test-shell").chmod(0o755)
        (tree / "etc/systemd/system/test-shell.service").write_text(SHELL_UNIT)
        (tree / "etc/hostname").write_text("localhost\n")
        output_of("systemctl", f"--root={tree}", "add-wants", "multi-user.target", "test-shell")
        output_of("mkfs.ext4", "-q", "-d", tree, directory / "disk", "1G")
        shutil.rmtree(tree)

    return debian.kept("machine", make, dependencies, Path(__file__).read_text()) / "disk"


class Machine:
    def __init__(self, line):
        self._line = line
        assert self._read_field() == "booted"

    def _read_field(self):
        field = bytearray()
        while (byte := self._line.read(1)) != b"\0":
            assert byte, "the machine has stopped"
            field += byte
        return field.decode(errors="replace")

    def run(self, command):
        """Runs a shell command as root. Its output comes without the last newline."""
        self._line.write(command.encode() + b"\0")
        self._line.flush()
        status, stdout, stderr = (self._read_field() for _ in range(3))
        return Result(command, int(status), stdout, stderr)

    def output_of(self, command):
        return self.run(command).succeeded().stdout

    def wait_until(self, command):
        loop = shlex.quote(f"until {command}; do sleep 1; done")
        self.run(f"timeout {LONG_TIMEOUT // 3} sh -c {loop}").succeeded()


@contextmanager
def booted(dependencies, files):
    """The machine has what a Depends field asks for, and the directory `files` as root's home."""
    debian.require("qemu-system-x86_64", "mkfs.ext4")
    with tempfile.TemporaryDirectory() as directory, socket.socket(socket.AF_UNIX) as listener:
        output_of("tar", "--create", "--file", f"{directory}/files.tar", "--directory", files, ".")
        listener.bind(f"{directory}/shell")
        listener.listen()
        listener.settimeout(LONG_TIMEOUT)
        qemu = Process(
            *("qemu-system-x86_64", "-accel", "tcg", "-m", "1G", "-no-reboot"),
            *("-nodefaults", "-display", "none", "-kernel", kernel()),
            *("-serial", "file:/dev/stdout", "-serial", f"unix:{directory}/shell"),
            *("-drive", f"id=disk,if=none,format=raw,snapshot=on,file={disk_with(dependencies)}"),
            *("-drive", f"id=files,if=none,format=raw,file={directory}/files.tar"),
            *("-device", "nvme,serial=1"),
            *("-device", "nvme-ns,drive=disk", "-device", "nvme-ns,drive=files"),
            "-append",
            "root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet panic=-1 mitigations=off "
            "init=/lib/systemd/systemd systemd.getty_auto=no systemd.mask=getty.target",
        )
        try:
            wait_until(lambda: select.select([listener], [], [], 0)[0] or not qemu.running, "QEMU")
            assert qemu.running
            with listener.accept()[0] as connection, connection.makefile("rwb") as line:
                connection.settimeout(LONG_TIMEOUT)
                machine = Machine(line)
                machine.output_of("tar --extract --no-same-owner --file /dev/nvme0n2")
                yield machine
        finally:
            qemu.send_signal(signal.SIGTERM)
            print(qemu.finish())
