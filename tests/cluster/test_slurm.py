"""`--slurm`, through a real Slurm with two nodes. Their GPUs are the doubles of tests/doubles."""

import json
import os
import random
import re
import shutil
import signal
import time

import pytest

from harness.process import wait_until

BOTH_NODES = "1000 on gpu1\n1000 on gpu2\n"


def hold(account, *options):
    """Makes an allocation that stays, and gives its number."""
    account.run("salloc", "--no-shell", "--job-name=held", *options)
    (job,) = account.rig.queue()
    return job


def start_tally(laptop, tally, slurm="-N2"):
    process = laptop.start("run", "--slurm", slurm, "--", tally)
    process.wait_for_output(BOTH_NODES)
    return process


def start_queued(laptop, tally):
    process = laptop.start("run", "--slurm", "-N2", "--", tally)
    process.wait_for_complaint("queued and waiting")
    return process


@pytest.fixture
def with_gpus(product, rig, account):
    double = product.prefix / "tests/doubles/libcuda.so"
    if not double.exists():
        pytest.skip(f"{double} was not built: CMake has said which header it lacks")
    folder = rig.folder / f"driver{account.uid}"
    folder.mkdir()
    shutil.copy(double, folder / "libcuda.so.1")
    account.set_variables(LD_LIBRARY_PATH=folder, DOUBLE_DEVICES=4, CUDA_VISIBLE_DEVICES="0,1,2,3")
    account.set_variables(LIBOMPTARGET_REMOTE_SANDBOX_ALLOW="cuda:env=DOUBLE_*")


def test_program_runs_on_both_nodes_and_the_job_completes(laptop, rig, tally):
    process = start_tally(laptop, tally, """-p gpu -N2 --comment "Bob's \\"run\\" $1 *" """)
    assert rig.queue("%k") == ["""Bob's "run" $1 *"""]
    (job,) = rig.queue()
    result = process.finish().succeeded().said(f"Slurm job {job} runs on gpu1, gpu2")
    laptop.account.await_nothing_left()
    assert (result.stdout, laptop.account.logins) == (BOTH_NODES, 1)
    assert "JobState=COMPLETED" in rig.run("scontrol", "show", "job", job)


def test_from_the_login_host_itself(user, rig, tally):
    command = (user.product.client, "run", "--slurm", "-N2", "--backend", "host", "--", tally)
    assert user.run(*rig.enter, *command).succeeded().stdout == BOTH_NODES
    wait_until(lambda: not rig.queue(), "an empty queue")
    names = ("omp-remote", "srun")
    wait_until(
        lambda: not any(s["Name"].startswith(names) for s in rig.processes().values()), names
    )


def test_offers_exactly_the_allocated_gpus(laptop, account, with_gpus):
    other = hold(account, "-w", "gpu1", "--gres=gpu:1")
    result = laptop.run("devices", "--json", "--slurm", "-N2 --gres=gpu:2", backend=None)
    devices = json.loads(result.succeeded().stdout)
    assert [device["name"][-1] for device in devices] == ["1", "2", "0", "1"]
    assert [device["server"] for device in devices] == ["gpu1", "gpu1", "gpu2", "gpu2"]
    account.run("scancel", other)
    result = laptop.run("devices", "--json", "--slurm", "-N2 --gpus=5", backend=None)
    assert len(json.loads(result.succeeded().stdout)) == 5


def test_job_without_gpus_gets_none(laptop, with_gpus):
    laptop.run("devices", "--slurm", "-N1", backend=None).failed("no GPU", "--gres")


def test_held_allocation_is_used_and_kept(laptop, account, rig, tally):
    job = hold(account, "-N2", "--ntasks=4")
    for more, output in [("", BOTH_NODES), ("-w gpu2", "1000 on gpu2\n"), ("", BOTH_NODES)]:
        result = laptop.run("run", "--slurm", f"--jobid={job} {more}", "--", tally).succeeded()
        assert result.said(f"job {job} runs").stdout == output
    wait_until(lambda: not account.processes(), "the servers to stop")
    assert rig.queue("%i %T") == [f"{job} RUNNING"]
    account.run("scancel", job)


def test_wait_in_the_queue_is_shown_and_survives_a_killed_ssh(laptop, account, tally):
    other = hold(account, "-N2", "--exclusive")
    process = start_queued(laptop, tally)
    os.kill(*laptop.ssh, signal.SIGKILL)
    account.run("scancel", other)
    result = process.finish().succeeded()
    assert result.stdout == BOTH_NODES
    assert len(set(re.findall(r"job (\d+)", result.stderr))) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_signal_in_the_queue_leaves_it(laptop, account, rig, tally, number):
    other = hold(account, "-N2", "--exclusive")
    process = start_queued(laptop, tally)
    os.killpg(process.pid, number)
    assert process.finish().status == -number
    wait_until(lambda: rig.queue() == [other] and not account.processes(), "the job to leave")
    account.run("scancel", other)


def test_kill_at_any_moment_of_the_start_leaves_nothing(laptop, account, tally, full):
    moments = random.Random(7)
    for _ in range(60 if full else 3):
        process = laptop.start("run", "--slurm", "-N2", "--", tally)
        wait_until(lambda: account.processes("omp-remote-login-agent"), "the keeper")
        time.sleep(moments.random() ** 3)
        process.send_signal(signal.SIGKILL)
        process.finish()
        account.await_nothing_left()


def test_killed_program_releases_the_nodes(laptop, tally):
    process = start_tally(laptop, tally)
    os.killpg(process.pid, signal.SIGKILL)
    process.finish()
    laptop.account.await_nothing_left()


def test_session_survives_a_killed_ssh(laptop, tally):
    process = start_tally(laptop, tally)
    os.kill(*laptop.ssh, signal.SIGKILL)
    process.tell("\n")
    assert process.finish().succeeded().stdout == BOTH_NODES + "2000 on gpu1\n2000 on gpu2\n"


@pytest.mark.unsanitized  # slow
def test_time_limit(laptop, rig, tally):
    process = start_tally(laptop, tally, "-N2 --time=1")
    (job,) = rig.queue()
    # Slurm looks at the time twice a minute.
    rig.run("scontrol", "update", f"JobId={job}", "EndTime=now+1")
    wait_until(lambda: not rig.queue(), "the time limit", timeout=180)
    process.tell("\n")
    process.finish().failed(f"Slurm job {job} has hit its time limit", "--time")


def test_job_cancelled_before_the_first_offload(laptop, account, tally):
    script = 'echo started; read -r line; exec "$0"'
    process = laptop.start("run", "--slurm", "-N2", "--", "sh", "-c", script, tally)
    process.wait_for_output("started\n")
    account.run("scancel", "--user", account.name)
    account.await_nothing_left()
    process.finish().failed("Slurm has ended the job", "CANCELLED")


def test_mistakes_are_explained(laptop, rig):
    laptop.run("devices", "--slurm", "-p cpu").failed("did not start", "invalid partition")
    unshared = ("--remote-dir", rig.folder / "login-only")
    laptop.run("devices", "--slurm", "-N2", *unshared).failed("cannot read", "all nodes share")


def test_node_that_cannot_run_the_build_is_named(laptop, account):
    odd_one = '[ "$SLURMD_NODENAME" = gpu2 ] && exec echo Linux aarch64'
    account.fake_command("uname", f'{odd_one}; exec /usr/bin/uname "$@"')
    laptop.run("devices", "--slurm", "-N2").failed("server on gpu2 did not start", "aarch64")


def test_node_that_the_login_host_cannot_reach_is_named(laptop):
    options = ("--slurm", "-w gpu2", "--serve-options", "--listen 0.0.0.0:7000")
    firewall = "ip daddr 10.0.1.2 tcp dport 7000 reject"
    chain = f"chain input {{ type filter hook input priority 0; {firewall}; }}"
    laptop.rig.run("nft", f"table ip firewall {{ {chain}; }}")
    laptop.run("devices", *options).failed("cannot reach the server on gpu2", "gpu2:7000")
    laptop.rig.run("nft", "delete table ip firewall")


def test_srun_that_only_a_login_shell_finds(laptop, account, rig):
    folder = rig.folder / "without-slurm"
    folder.mkdir()
    for name in set(rig.run("ls", "/usr/bin").splitlines()) - {"srun"}:
        (folder / name).symlink_to(f"/usr/bin/{name}")
    account.write(".cshrc", f"setenv PATH {folder}\n")
    laptop.run("devices", "--slurm", "-N1").succeeded()
    account.write(".profile", f"PATH={folder}\n")
    laptop.run("devices", "--slurm", "-N1").failed("cannot run srun", "login host")
