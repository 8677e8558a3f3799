"""The Debian packages, installed on a machine that has booted systemd."""

import re
import shutil
from contextlib import contextmanager

import pytest

from harness.system.debian import output_of
from system.deploy.machine import booted

pytestmark = [pytest.mark.unsanitized, pytest.mark.xdist_group("systemd")]

CONFIG = "/etc/omp-remote/server.conf"
STATE = "/var/lib/omp-remote"


class Node:
    """The machine as its admin uses it. Root is also the client."""

    def __init__(self, machine):
        self.run = machine.run
        self.output_of = machine.output_of
        self.wait_until = machine.wait_until

    def install(self, directory):
        return self.run(f"apt-get install --yes ./{directory}/*.deb").succeeded()

    def serve_the_cpu(self):
        """Also turns on every setting that the file suggests."""
        self.output_of(f"sed -i -E 's/^#([a-z])/\\1/; s/^backend = .*/backend = host/' {CONFIG}")
        self.output_of("systemctl restart omp-remoted")
        self.output_of('omp-remoted authorize "$(omp-remote key)" alice')
        self.offload = f"omp-remote run --server {self.output_of('omp-remoted key')}@127.0.0.1 --"

    def unit(self, name):
        return self.output_of(f"systemctl show --value --property={name} omp-remoted")

    def wait_for_unit(self, name, test):
        self.wait_until(f'[ "$(systemctl show --value --property={name} omp-remoted)" {test} ]')

    def wait_for_journal(self, text):
        self.wait_until(f"journalctl --unit=omp-remoted --output=cat | grep -q '{text}'")

    def run_example(self):
        assert self.output_of(f"{self.offload} ./heat 32 20").endswith(": correct")

    @contextmanager
    def setting(self, line):
        self.output_of(f"echo '{line}' >>{CONFIG}")
        try:
            yield
        finally:
            self.output_of(f"sed -i '$d' {CONFIG}")

    @contextmanager
    def session(self):
        """A program that runs one kernel before the block, and must run another after it."""
        program = f"{self.offload} ./processes between_kernels"
        self.output_of("rm -f go status; : >said")
        self.output_of(
            f"{{ until [ -e go ]; do sleep 1; done; }} 2>&- | "
            f"{{ set +e; {program}; echo $? >status; }} >said 2>complaints &"
        )
        self.wait_until("[ -s said ] || [ -s status ]")
        try:
            yield
        finally:
            self.output_of("touch go")
            self.wait_until("[ -s status ]")
        assert self.output_of("cat said status") == "paused\n0", self.output_of("cat complaints")


def dependencies_of(directory):
    """What the packages ask of Debian."""
    fields = (output_of("dpkg-deb", "--field", deb, "Depends") for deb in directory.glob("*.deb"))
    wanted = {name.strip() for field in fields for name in field.split(",")}
    return ", ".join(sorted(name for name in wanted if not name.startswith("omp-remote")))


@pytest.fixture(scope="module")
def installed(pack, programs, tmp_path_factory):
    files = tmp_path_factory.mktemp("files")
    for release, name in enumerate(("first", "second"), 1):
        directory = pack("DEB", "-D", f"CPACK_DEBIAN_PACKAGE_RELEASE={release}")
        shutil.copytree(directory, files / name, ignore=shutil.ignore_patterns("_CPack*"))
    for program in programs:
        shutil.copy(program, files)

    with booted(f"libomp5-19, {dependencies_of(files / 'first')}", files) as machine:
        node = Node(machine)
        node.install("first")
        node.serve_the_cpu()
        yield node


@pytest.fixture
def node(installed):
    """Serving, whatever the last test did to it."""
    installed.output_of("systemctl start omp-remoted")
    yield installed
    print(installed.output_of("journalctl --unit=omp-remoted --lines=30"))


def test_example_runs_and_the_journal_says_so(node):
    node.run_example()
    node.wait_for_journal("session [0-9]* of alice ended")


def test_variable_and_a_saved_server_are_enough(node):
    node.output_of('omp-remote add here "$(omp-remoted key)@127.0.0.1"')
    said = node.run("LIBOMPTARGET_PLUGIN=remote ./heat 32 20").succeeded().stdout
    assert said.endswith(": correct")
    assert node.output_of(f"LIBOMPTARGET_PLUGIN=remote ./opens_file {STATE}/key") == (
        "Permission denied"
    )
    assert node.output_of(f"./opens_file {STATE}/key") == "opened"  # under stock, as root


def test_units_verify_silently(node):
    verified = node.run("systemd-analyze verify $(dpkg -L omp-remote-server | grep '[.]service$')")
    assert (verified.status, verified.stdout, verified.stderr) == (0, "", "")


def test_exposure_is_at_most_3(node):
    report = node.output_of("systemd-analyze security omp-remoted.service")
    assert float(re.search(r"exposure level for omp-remoted.service: ([\d.]+)", report)[1]) <= 3.0


def test_worker_is_sandboxed_within_the_unit(node):
    def status(pid, field):
        return node.output_of(f"sed -n 's/^{field}:\\s*//p' /proc/{pid}/status")

    with node.session():
        broker = node.unit("MainPID")
        worker = node.output_of(f"pgrep --parent {broker}")
        assert node.output_of(f"ps -o user:20= -p {worker}") == "omp-remote"
        assert int(status(worker, "Seccomp_filters")) > int(status(broker, "Seccomp_filters")) > 0
    # The key is the worker's user's own, so only Landlock stands in the way.
    assert node.output_of(f"{node.offload} ./opens_file {STATE}/key") == "Permission denied"
    assert node.output_of(f"{node.offload} ./opens_file /usr/lib/x86_64-linux-gnu/libc.so.6") == (
        "opened"
    )


def test_root_manages_the_units_keys_without_flags(node):
    with node.session():
        assert "alice" in node.output_of("omp-remoted sessions")
    node.output_of("omp-remoted revoke alice")
    refused = node.run(f"{node.offload} ./heat")
    node.output_of('omp-remoted authorize "$(omp-remote key)" alice')
    refused.failed("not authorised")
    node.run_example()
    assert node.output_of(f"find {STATE} ! -user omp-remote -o -perm /077") == ""


def test_metrics_are_served(node):
    get = r"exec 3<>/dev/tcp/127.0.0.1/9745; printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3; cat <&3"
    assert "\nomp_remote_launches_total" in node.output_of(get)


def test_reload_applies_a_limit_and_keeps_the_sessions(node):
    broker = node.unit("MainPID")
    with node.session(), node.setting("max-sessions = 1"):
        node.output_of("systemctl reload omp-remoted")
        node.wait_for_journal(f"reloaded {CONFIG}")
        node.run(f"{node.offload} ./heat").failed("max-sessions")
    node.wait_for_unit("ActiveState", "= active")
    node.output_of("systemctl reload omp-remoted")
    assert node.unit("MainPID") == broker


def test_stop_lets_a_session_finish(node):
    with node.session():
        node.output_of("systemctl stop --no-block omp-remoted")
        node.wait_for_unit("SubState", "= stop-sigterm")
    node.wait_for_unit("ActiveState", "!= deactivating")
    assert (node.unit("ActiveState"), node.unit("Result")) == ("inactive", "success")


def test_watchdog_is_fed_and_replaces_a_hung_server(node):
    broker, fed = node.unit("MainPID"), node.unit("WatchdogTimestampMonotonic")
    node.wait_for_unit("WatchdogTimestampMonotonic", f"-gt {fed}")
    assert node.unit("MainPID") == broker

    node.output_of(f"kill -STOP {broker}")
    node.wait_for_journal("Watchdog timeout")
    node.wait_for_unit("MainPID", f"!= {broker}")
    node.wait_for_unit("ActiveState", "= active")
    node.run_example()


def test_wrong_setting_is_named_and_not_retried(node):
    with node.setting("lisen = 127.0.0.1:1"):
        node.run("systemctl restart omp-remoted").failed()
        assert node.unit("ActiveState") == "failed"
    node.wait_for_journal(f"{CONFIG}.*lisen")


def test_upgrade_keeps_keys_and_settings(node):
    kept = f"cat {CONFIG} {STATE}/key {STATE}/authorized_keys"
    before, broker = node.output_of(kept), node.unit("MainPID")
    node.install("second")
    assert node.output_of("dpkg-query --show omp-remote-server").endswith("-2")
    assert node.output_of(kept) == before
    assert node.unit("MainPID") not in (broker, "0")
    node.run_example()


def test_only_purge_forgets_and_a_new_installation_makes_its_key(node):
    key = node.output_of(f"cat {STATE}/key")
    node.output_of("dpkg --remove omp-remote-server")
    assert node.unit("ActiveState") == "inactive"
    assert node.output_of(f"cat {STATE}/key") == key
    node.output_of("dpkg --purge omp-remote-server")
    assert node.output_of("find /etc /var/lib -name 'omp-remote*' ! -path '*/dpkg/*'") == ""

    assert "did not start" in node.install("second").stdout  # It has no GPU.
    assert node.unit("UnitFileState") == "enabled"
    node.wait_for_unit("NRestarts", "-gt 0")
    node.output_of(f"test -s {STATE}/key")
    node.serve_the_cpu()
    assert node.output_of(f"cat {STATE}/key") != key
    node.run_example()
