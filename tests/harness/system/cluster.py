"""A cluster as its users meet it: accounts on the rig of rig.sh, and clients that log in."""

import fcntl
import os
import select
import shlex
import shutil
import subprocess
import termios
from contextlib import suppress

from harness import ROOT
from harness.process import TIMEOUT, Process, children, descendants, proc_status, run, wait_until
from harness.sanitizers import SanitizerLog
from harness.system.namespaces import Namespaces

PASSWORD = "open sesame"


class Rig:
    def __init__(self, directory, daemons):
        self.directory = directory
        directory.chmod(0o755)
        apart = ("--mount", "--net", "--uts", "--ipc", "--cgroup", "--pid", "--fork")
        script = (
            ROOT / "tests/system/cluster/rig.sh",
            directory,
            daemons,
            os.readlink("/proc/self/ns/mnt"),
        )
        self._process = Process("unshare", *apart, "--mount-proc", "--kill-child", *script)
        self._process.wait_for_output("ready\n")
        (init,) = children(self._process.pid)
        self._accounts = 0
        self._cluster = Namespaces.of(init, "mnt", "net", "uts", "ipc", "cgroup", "pid")
        self._client = Namespaces(net=f"/proc/{init}/root/run/netns/client")
        self.enter, self.enter_client = self._cluster.enter(), self._client.enter()
        wait_until(lambda: self.run("sinfo", "-ho", "%D %t") == "2 idle\n", "Slurm's nodes")

    def run(self, *command):
        return self._cluster.run(*command)

    def queue(self, fields="%i"):
        return self.run("squeue", "--noheader", f"--format={fields}").splitlines()

    def processes(self):
        """The status of everything that lives on the cluster, by its process id out here."""
        namespace, found = os.readlink(self._cluster.path("pid")), {}
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                if os.readlink(f"/proc/{pid}/ns/pid") == namespace:
                    if not (status := proc_status(pid)).get("State", "Z").startswith("Z"):
                        found[int(pid)] = status
        return found

    def new_account(self):
        self._accounts += 1
        return Account(self, 60000 + self._accounts)

    def stop(self):
        self._cluster.close()
        self._client.close()
        self._process.finish().succeeded()


class Account:
    """One with an awkward home, a login shell that is not POSIX, and start-up files that chat."""

    def __init__(self, rig, uid):
        self.rig, self.uid, self.name = rig, uid, f"user{uid}"
        self.home = rig.directory / f"""{uid} O'Hara's "$home" *"""
        self.cache = self.home / ".cache/omp-remote"
        options = ("--no-log-init", "--no-create-home", "--uid", uid, "--home-dir", self.home)
        rig.run("useradd", *options, "--shell", "/usr/bin/tcsh", self.name)
        rig.run("sh", "-c", f"echo '{self.name}:{PASSWORD}' | chpasswd --crypt-method SHA256")
        self.write(".cshrc", "echo Welcome\necho -n 'Your quota is '\n")
        reports = rig.directory / f"sanitizers{uid}"
        reports.mkdir()
        os.chown(reports, uid, -1)
        self.sanitizers = SanitizerLog(reports)
        self.set_variables(**self.sanitizers.env)

    def write(self, name, text, mode=0o644):
        """Appends to a file of theirs."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "a") as file:
            file.write(text)
        path.chmod(mode)
        for owned in {self.home, path.parent, path}:
            os.chown(owned, self.uid, -1)
        return path

    def set_variables(self, **variables):
        self.write(".ssh/environment", "".join(f"{n}={v}\n" for n, v in variables.items()))

    def fake_command(self, name, script):
        self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n", 0o755)
        self.write(".cshrc", 'setenv PATH "$HOME/bin:$PATH"\n')

    def run(self, *command):
        become = ("setpriv", f"--reuid={self.uid}", f"--regid={self.name}", "--clear-groups")
        return self.rig.run(*become, *command)

    def processes(self, name=""):
        """Linux keeps the first 15 characters of a name."""
        return {
            pid: status["Name"]
            for pid, status in self.rig.processes().items()
            if status["Uid"].split()[0] == str(self.uid) and status["Name"].startswith(name[:15])
        }

    @property
    def uploads(self):
        return sorted((self.cache / "servers").glob("*"))

    @property
    def logins(self):
        return (self.rig.directory / "sshd.log").read_text().count(f" for {self.name} from ")

    def await_nothing_left(self):
        wait_until(lambda: not self.processes(), f"the end of {self.processes()}")
        wait_until(lambda: not self.rig.queue(), "an empty queue")


class Client:
    """A user whose ssh calls the account `cluster`. Nothing else of the cluster is in reach."""

    def __init__(self, user, account):
        self.user, self.account, self.rig = user, account, account.rig
        self.known_hosts = user.home / "known_hosts"
        self.known_hosts.write_text("rig " + (self.rig.directory / "host_key.pub").read_text())
        self.identity = user.home / "identity"
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.identity).succeeded()
        account.write(".ssh/authorized_keys", self.identity.with_suffix(".pub").read_text())
        self.config = user.home / "ssh_config"
        self.config.write_text(
            f"HostName 10.0.0.1\nUser {account.name}\nHostKeyAlias rig\nIdentityAgent none\n"
            f"UserKnownHostsFile {self.known_hosts}\nIdentityFile {self.identity}\n"
            "KexAlgorithms curve25519-sha256\n"  # the default costs a busy machine seconds
        )
        user.env["LIBOMPTARGET_REMOTE_SSH"] = f"ssh -F {self.config} -o 'ForwardX11 no'"

    def configure(self, text):
        self.config.write_text(self.config.read_text() + text)

    def command(self, verb, *arguments, backend="host"):
        options = ("--ssh", "cluster", *(("--backend", backend) if backend else ()))
        return (*self.rig.enter_client, self.user.product.client, verb, *options, *arguments)

    def start(self, *arguments, backend="host", **options):
        return self.user.start(*self.command(*arguments, backend=backend), **options)

    def run(self, *arguments, **options):
        return self.start(*arguments, **options).finish()

    @property
    def ssh(self):
        return descendants(os.getpid(), "ssh")

    @property
    def bytes_sent(self):
        (line,) = [x for x in self.rig.run("cat", "/proc/net/dev").splitlines() if "outside" in x]
        return int(line.split()[1])


class Terminal:
    """An interactive shell of the user's, on a pseudo-terminal."""

    PROMPT = "ready$ "

    def __init__(self, user):
        self._master, slave = os.openpty()
        self.screen, self._seen = "", 0
        variables = {**user.env, "PS1": self.PROMPT, "TERM": "dumb"}
        self._shell = subprocess.Popen(
            [shutil.which("bash"), "--norc", "--noediting", "-i"],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            cwd=user.home,
            env={name: str(value) for name, value in variables.items()},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)
        self.expect(self.PROMPT)

    def type(self, text):
        os.write(self._master, text.encode())

    def enter(self, command, before=""):
        line = before + shlex.join(map(str, command))
        self.type(line + "\n")
        self.expect(line + "\r\n")

    def expect(self, text):
        while (at := self.screen.find(text, self._seen)) < 0:
            assert select.select([self._master], [], [], TIMEOUT)[0], f"{text!r}?\n{self.screen}"
            self.screen += os.read(self._master, 4096).decode(errors="replace")
        self._seen = at + len(text)

    def expect_status(self, status):
        self.expect(self.PROMPT)
        self.type("echo status $?.\n")
        self.expect(f"status {status}.")
        self.expect(self.PROMPT)

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self._master)[3] & termios.ECHO)

    def close(self):
        os.close(self._master)
        self._shell.wait(TIMEOUT)
