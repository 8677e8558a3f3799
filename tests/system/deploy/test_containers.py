"""Both images of the Containerfile, run by Podman."""

import re
import shutil

import pytest
import yaml

from harness import ROOT
from harness.process import wait_until
from harness.system.debian import LONG_TIMEOUT
from system.deploy.podman import SHARED, podman_for_nobody

pytestmark = [pytest.mark.unsanitized, pytest.mark.xdist_group("containers")]

CONFINED = ("--network=host", "--read-only", "--cap-drop=all", "--security-opt=no-new-privileges")


@pytest.fixture(scope="module")
def built(programs, tmp_path_factory):
    shared = tmp_path_factory.mktemp("shared")
    for file in (ROOT / "examples/heat.c", *programs):
        shutil.copy(file, shared)
    with podman_for_nobody(shared) as podman:
        # With a name, the first stage's layers are kept for the next run.
        podman.build("build", "server", "client")
        yield podman


@pytest.fixture
def podman(built):
    yield built
    print(built.run("logs", "node"))
    built.remove_containers()


class Client:
    """Each command has a new container. Only a volume keeps the key."""

    def __init__(self, podman):
        self._podman = podman
        self.key = self.output_of("omp-remote key").strip()

    def start(self, script):
        mounts = ("--volume=client:/home/omp/.config", f"--volume={SHARED}:/work:ro")
        options = ("--rm", "--interactive", *CONFINED, *mounts)
        return self._podman.start("run", *options, "client", "sh", "-ec", script)

    def output_of(self, script):
        return self.start(script).finish(LONG_TIMEOUT).succeeded().stdout

    def use(self, server_key, port=7745):
        self.output_of(f"omp-remote add node {server_key}@127.0.0.1:{port}")

    def run_example(self):
        assert self.output_of("omp-remote run -- ./heat 64 100").endswith(": correct\n")


def start_node(podman, *arguments, options=("--volume=node:/var/lib/omp-remote",)):
    """Starts the server image, and returns its key once it listens."""

    def listening():
        state, log = podman.inspect("node")["State"], podman.run("logs", "node")
        assert state["Running"], log
        return re.search(r"listening on (\S+)@", log.stdout)

    options = ("--detach", "--name=node", *CONFINED, *options)
    podman.output_of("run", *options, "server", *arguments, "--backend=host")
    return wait_until(listening, "the server", LONG_TIMEOUT)[1]


@pytest.fixture
def client(podman):
    """Is authorised on a running node."""
    client = Client(podman)
    client.use(start_node(podman, "serve"))
    podman.output_of("exec", "node", "omp-remoted", "authorize", client.key, "alice")
    return client


def test_client_image_builds_the_example_and_runs_it_on_the_server_image(podman, client):
    said = client.output_of(
        "clang -O2 $(omp-remote cflags) heat.c -lm -o /tmp/heat; omp-remote run -- /tmp/heat 64 100"
    )
    assert said.endswith(": correct\n")
    podman.run("logs", "node").said("of alice started")


@pytest.mark.parametrize("image", ["server", "client"])
def test_image_does_not_run_as_root(podman, image):
    assert podman.output_of("run", "--rm", *CONFINED, "--entrypoint=id", image, "-u") == "7745"


def test_kernel_cannot_read_the_key(client):
    said = client.output_of("omp-remote run -- ./opens_file /var/lib/omp-remote/key")
    assert said == "Permission denied\n"


def test_volume_keeps_the_keys_for_the_next_container(podman, client):
    podman.output_of("rm", "--force", "--time=0", "node")
    start_node(podman, "serve")
    client.run_example()


def test_health_check_tells_a_server_from_none(podman):
    start_node(podman, "serve")
    podman.run("healthcheck", "run", "node").succeeded()
    podman.output_of("run", "-d", "--name=idle", *CONFINED, "--entrypoint=sleep", "server", "1h")
    assert podman.run("healthcheck", "run", "idle").stdout == "unhealthy\n"


def test_as_process_1_it_reaps_orphans(podman):
    start_node(podman, "serve")
    script = """
        orphan=$(sh -c 'sleep 1h >/dev/null & echo $!')
        cat /proc/1/comm; grep PPid /proc/$orphan/status
        kill $orphan
        timeout 60 sh -c "while [ -e /proc/$orphan ]; do sleep 0.1; done"
    """
    assert podman.output_of("exec", "node", "sh", "-ec", script) == "omp-remoted\nPPid:\t1"


def test_as_process_1_it_stops_on_sigterm_after_its_session(podman, client):
    program = client.start("omp-remote run -- ./processes between_kernels")
    program.wait_for_output("paused\n", LONG_TIMEOUT)
    podman.output_of("kill", "--signal=TERM", "node")
    wait_until(lambda: "refusing new" in podman.run("logs", "node").stderr, "the server to notice")
    program.finish(LONG_TIMEOUT).succeeded()
    assert podman.output_of("wait", "node") == "0"


def test_kubernetes_manifest_describes_a_container_that_serves(podman):
    """With no cluster: the mounts are laid out as a kubelet does it, and the CPU is the GPU."""
    deployment, service = yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())
    template = deployment["spec"]["template"]
    (container,) = template["spec"]["containers"]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert container["resources"]["limits"]["nvidia.com/gpu"] == 1
    assert service["spec"]["selector"] == template["metadata"]["labels"]

    client = Client(podman)
    volumes = {volume["name"]: volume for volume in template["spec"]["volumes"]}
    mounts = [
        "--volume={name}:{mountPath}:nocopy".format(**mount) + ",ro" * mount.get("readOnly", False)
        for mount in container["volumeMounts"]
    ]
    kubelet = f"""
        for volume in {" ".join(volumes)}; do
            chown 0:{template["spec"]["securityContext"]["fsGroup"]} /$volume; chmod 3777 /$volume
        done
        cd /keys && mkdir ..data && ln -s ..data/key ..data/authorized_keys .
        omp-remoted key --state-dir /tmp/made
        omp-remoted authorize --state-dir /tmp/made {client.key} alice
        install -m {volumes["keys"]["secret"]["defaultMode"]:o} /tmp/made/*key* ..data
    """
    as_root = ("--rm", "--network=host", "--user=0", "--entrypoint=sh")
    everything = (f"--volume={name}:/{name}" for name in volumes)
    key = podman.output_of("run", *as_root, *everything, "server", "-ec", kubelet)

    assert start_node(podman, *container["args"], options=mounts) == key
    client.use(key, ports[service["spec"]["ports"][0]["targetPort"]])
    client.run_example()
    for probe in (container[name]["httpGet"] for name in ("readinessProbe", "livenessProbe")):
        url = f"http://127.0.0.1:{ports[probe['port']]}{probe['path']}"
        client.output_of(f"python3 -c 'from urllib.request import urlopen; urlopen(\"{url}\")'")
