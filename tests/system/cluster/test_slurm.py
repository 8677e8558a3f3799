"""`--slurm`, through a real Slurm with two nodes. Their GPUs are fake drivers."""

import json
import os
import random
import re
import shutil
import signal
import time
from contextlib import contextmanager

import pytest

from harness.process import wait_until
from harness.programs import build

BOTH_NODES = "1000 on gpu1\n1000 on gpu2\n"


def hold(account, *options):
    """Makes an allocation that stays, and gives its number."""
    account.run("salloc", "--no-shell", "--job-name=held", *options)
    (job,) = account.rig.queue()
    return job


def start_accumulate(client, accumulate, slurm="-N2"):
    process = client.start("run", "--slurm", slurm, "--", accumulate)
    process.wait_for_output(BOTH_NODES)
    return process


def start_queued(client, accumulate):
    process = client.start("run", "--slurm", "-N2", "--", accumulate)
    process.wait_for_stderr("queued and waiting")
    return process


@pytest.fixture
def with_gpus(product, rig, account):
    fake_driver = product.prefix / "tests/fake_drivers/libcuda.so"
    if not fake_driver.exists():
        pytest.skip(f"{fake_driver} was not built: CMake has said which header it lacks")
    directory = rig.directory / f"driver{account.uid}"
    directory.mkdir()
    shutil.copy(fake_driver, directory / "libcuda.so.1")
    account.set_variables(LD_LIBRARY_PATH=directory, FAKE_DEVICES=4, CUDA_VISIBLE_DEVICES="0,1,2,3")
    account.set_variables(LIBOMPTARGET_REMOTE_SANDBOX_ALLOW="cuda:env=FAKE_*")


def test_program_runs_on_both_nodes_and_the_job_completes(client, rig, accumulate):
    process = start_accumulate(
        client, accumulate, """-p gpu -N2 --comment "Bob's \\"run\\" $1 *" """
    )
    assert rig.queue("%k") == ["""Bob's "run" $1 *"""]
    (job,) = rig.queue()
    result = process.finish().succeeded().said(f"Slurm job {job} runs on gpu1, gpu2")
    client.account.await_nothing_left()
    assert (result.stdout, client.account.logins) == (BOTH_NODES, 1)
    assert "JobState=COMPLETED" in rig.run("scontrol", "show", "job", job)


def test_from_the_login_host_itself(user, rig, accumulate):
    command = (user.product.client, "run", "--slurm", "-N2", "--backend", "host", "--", accumulate)
    assert user.run(*rig.enter, *command).succeeded().stdout == BOTH_NODES
    wait_until(lambda: not rig.queue(), "an empty queue")
    names = ("omp-remote", "srun")
    wait_until(
        lambda: not any(s["Name"].startswith(names) for s in rig.processes().values()), names
    )


def test_offers_exactly_the_allocated_gpus(client, account, with_gpus):
    other = hold(account, "-w", "gpu1", "--gres=gpu:1")
    result = client.run("devices", "--json", "--slurm", "-N2 --gres=gpu:2", backend=None)
    devices = json.loads(result.succeeded().stdout)
    assert [device["name"][-1] for device in devices] == ["1", "2", "0", "1"]
    assert [device["server"] for device in devices] == ["gpu1", "gpu1", "gpu2", "gpu2"]
    account.run("scancel", other)
    result = client.run("devices", "--json", "--slurm", "-N2 --gpus=5", backend=None)
    assert len(json.loads(result.succeeded().stdout)) == 5


def test_job_without_gpus_gets_none(client, with_gpus):
    client.run("devices", "--slurm", "-N1", backend=None).failed("no GPU", "--gres")


def test_held_allocation_is_used_and_kept(client, account, rig, accumulate):
    job = hold(account, "-N2", "--ntasks=4")
    for more, output in [("", BOTH_NODES), ("-w gpu2", "1000 on gpu2\n"), ("", BOTH_NODES)]:
        result = client.run("run", "--slurm", f"--jobid={job} {more}", "--", accumulate).succeeded()
        assert result.said(f"job {job} runs").stdout == output
    wait_until(lambda: not account.processes(), "the servers to stop")
    assert rig.queue("%i %T") == [f"{job} RUNNING"]
    account.run("scancel", job)


def test_wait_in_the_queue_is_shown_and_survives_a_killed_ssh(client, account, accumulate):
    other = hold(account, "-N2", "--exclusive")
    process = start_queued(client, accumulate)
    os.kill(*client.ssh, signal.SIGKILL)
    account.run("scancel", other)
    result = process.finish().succeeded()
    assert result.stdout == BOTH_NODES
    assert len(set(re.findall(r"job (\d+)", result.stderr))) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_signal_in_the_queue_leaves_it(client, account, rig, accumulate, number):
    other = hold(account, "-N2", "--exclusive")
    process = start_queued(client, accumulate)
    os.killpg(process.pid, number)
    assert process.finish().status == -number
    wait_until(lambda: rig.queue() == [other] and not account.processes(), "the job to leave")
    account.run("scancel", other)


def test_kill_at_any_moment_of_the_start_leaves_nothing(client, account, accumulate, full):
    moments = random.Random(7)
    for _ in range(60 if full else 3):
        process = client.start("run", "--slurm", "-N2", "--", accumulate)
        wait_until(lambda: account.processes("omp-remote-login-agent"), "the login agent")
        time.sleep(moments.random() ** 3)
        process.send_signal(signal.SIGKILL)
        process.finish()
        account.await_nothing_left()


def test_killed_program_releases_the_nodes(client, accumulate):
    process = start_accumulate(client, accumulate)
    os.killpg(process.pid, signal.SIGKILL)
    process.finish()
    client.account.await_nothing_left()


def test_session_survives_a_killed_ssh(client, accumulate):
    process = start_accumulate(client, accumulate)
    os.kill(*client.ssh, signal.SIGKILL)
    process.tell("\n")
    assert process.finish().succeeded().stdout == BOTH_NODES + "2000 on gpu1\n2000 on gpu2\n"


@pytest.mark.unsanitized  # slow
def test_time_limit(client, rig, accumulate):
    process = start_accumulate(client, accumulate, "-N2 --time=1")
    (job,) = rig.queue()
    # Slurm looks at the time twice a minute.
    rig.run("scontrol", "update", f"JobId={job}", "EndTime=now+1")
    wait_until(lambda: not rig.queue(), "the time limit", timeout=180)
    process.tell("\n")
    process.finish().failed(f"Slurm job {job} has hit its time limit", "--time")


@pytest.mark.parametrize("first", ["omp-remoted", "omp-remote-worker"])
def test_slurms_reason_wins_although_its_signal_is_quicker(client, account, rig, accumulate, first):
    process = start_accumulate(client, accumulate)
    for pid in account.processes(first):
        # A second SIGTERM, which Slurm sends too, would stop a server as SIGINT does.
        os.kill(pid, signal.SIGINT if first == "omp-remoted" else signal.SIGTERM)
    process.tell("\n")
    wait_until(lambda: not account.processes(first), f"the end of {first}")
    account.run("scancel", *rig.queue())
    process.finish().failed("Slurm has ended the job", "CANCELLED")


def test_job_cancelled_before_the_first_offload(client, account, accumulate):
    script = 'echo started; read -r line; exec "$0"'
    process = client.start("run", "--slurm", "-N2", "--", "sh", "-c", script, accumulate)
    process.wait_for_output("started\n")
    account.run("scancel", "--user", account.name)
    account.await_nothing_left()
    process.finish().failed("Slurm has ended the job", "CANCELLED")


def test_mistakes_are_explained(client, rig):
    client.run("devices", "--slurm", "-p cpu").failed("did not start", "invalid partition")
    unshared = ("--remote-dir", rig.directory / "login-only")
    client.run("devices", "--slurm", "-N2", *unshared).failed("cannot read", "all nodes share")


def test_one_nodes_failure_is_not_hidden_by_the_others_cancellation(client):
    setup = '[ "$SLURMD_NODENAME" = gpu1 ] || { echo no such module; false; }'
    result = client.run("devices", "--slurm", "-N2", "--setup", setup)
    result.failed("did not start", "no such module")


def test_node_that_cannot_run_the_build_is_named(client, account):
    odd_one = '[ "$SLURMD_NODENAME" = gpu2 ] && exec echo Linux aarch64'
    account.fake_command("uname", f'{odd_one}; exec /usr/bin/uname "$@"')
    client.run("devices", "--slurm", "-N2").failed("server on gpu2 did not start", "aarch64")


@contextmanager
def firewall(rig, rule):
    rig.run(
        "nft",
        f"table ip firewall {{ chain input {{ type filter hook input priority 0; {rule}; }}; }}",
    )
    try:
        yield ("--serve-options", "--listen 0.0.0.0:7000", "--slurm", "-w gpu2")
    finally:
        rig.run("nft", "delete table ip firewall")


@pytest.mark.parametrize("verdict", ["reject", "drop"])
def test_node_is_reached_by_another_address_than_its_names(client, rig, accumulate, verdict):
    with firewall(rig, f"ip daddr 10.0.1.2 tcp dport 7000 {verdict}") as options:
        result = client.run("run", *options, "--", accumulate).succeeded()
    assert result.stdout == "1000 on gpu2\n" and "srun carries" not in result.stderr


ALL_ADDRESSES = "ip daddr != 127.0.0.1 tcp dport 7000 reject"


def test_srun_carries_the_traffic_of_a_node_that_cannot_be_reached(client, rig, clang19):
    # A site's prolog may write to a step's output.
    client.account.fake_command("srun", 'echo "Welcome to the job"; exec /usr/bin/srun "$@"')
    with firewall(rig, ALL_ADDRESSES) as options:
        command = (build(clang19, "cache.c"), "send_back_download", 8 << 20)
        result = client.run("run", *options, "--", *command)
    result.succeeded().said("cannot connect to gpu2, so srun carries the traffic")


def test_srun_carries_the_traffic_from_the_login_host_itself(user, rig, accumulate):
    with firewall(rig, ALL_ADDRESSES) as options:
        command = (user.product.client, "run", *options, "--backend", "host", "--", accumulate)
        result = user.run(*rig.enter, *command).succeeded().said("srun carries")
    assert result.stdout == "1000 on gpu2\n"
    wait_until(lambda: not rig.queue(), "an empty queue")


def test_node_that_nothing_reaches_is_named(client, rig):
    with firewall(rig, "tcp dport 7000 reject") as options:
        result = client.run("devices", *options)
    result.failed("cannot reach the server on gpu2", "gpu2:7000", "Nor can srun", "refused")


def test_variables_of_an_enclosing_job_do_no_harm(client, account, accumulate):
    account.set_variables(SLURM_NTASKS_PER_GPU=2, SLURM_NTASKS=8, SLURM_LABELIO=1)
    account.set_variables(SLURM_CPU_BIND="mask_cpu:0xf000", SLURM_DISTRIBUTION="arbitrary")
    assert client.run("run", "--slurm", "-N2", "--", accumulate).succeeded().stdout == BOTH_NODES


def test_setup_runs_on_each_node(client, account, with_gpus):
    account.write(".profile", 'module() { export FAKE_DEVICES="$2"; }\n')
    setup = 'unset CUDA_VISIBLE_DEVICES; module load "${SLURMD_NODENAME#gpu}"'
    options = ("--json", "--slurm", "-N2 --gres=gpu:4", "--setup", setup)
    devices = json.loads(client.run("devices", *options, backend=None).succeeded().stdout)
    assert [device["server"] for device in devices] == ["gpu1", "gpu2", "gpu2"]


def test_srun_that_only_a_login_shell_finds(client, account, rig):
    directory = rig.directory / "without-slurm"
    directory.mkdir()
    for name in set(rig.run("ls", "/usr/bin").splitlines()) - {"srun"}:
        (directory / name).symlink_to(f"/usr/bin/{name}")
    account.write(".cshrc", f"setenv PATH {directory}\n")
    client.run("devices", "--slurm", "-N1").succeeded()
    account.write(".profile", f"PATH={directory}\n")
    client.run("devices", "--slurm", "-N1").failed("cannot run srun", "login host")
