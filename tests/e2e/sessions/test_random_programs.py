"""Random programs agree with a model of their bytes, clocks and output, while connections break."""

import random

import pytest

from harness.net.faulty_proxy import DOWN, MANNERS, UP, Cut
from harness.programs import build

FARTHEST_CUT = 300_000


def plan_cuts(proxy, chance, count):
    for _ in range(count):
        way, manner = chance.choice([UP, DOWN]), chance.choice(MANNERS)
        proxy.plan(Cut(way, chance.randrange(1000, FARTHEST_CUT), manner))


def lines_by_thread(output):
    lines = {}
    for thread, number in (map(int, line.split()) for line in output.splitlines()):
        lines.setdefault(thread, []).append(number)
    return lines


@pytest.mark.abi
@pytest.mark.threaded
@pytest.mark.parametrize("devices", [1, 3])
def test_threads_of_a_random_program_see_what_the_model_does(
    start_server, user, proxy_to, clang, full, devices
):
    program = build(clang, "random_program.c")
    server = start_server(f"host:{devices}")
    seeds, steps, cuts = (25, 600, 20) if full else (2, 200, 5)
    first_seed = 1000 * clang.version + 100 * devices
    for seed in range(first_seed, first_seed + seeds):
        chance = random.Random(seed)
        threads = chance.randint(1, 4)
        env = {
            "LIBOMPTARGET_REMOTE_CACHE": chance.choice(["on", "on", "off"]),
            "LIBOMPTARGET_REMOTE_WAIT": chance.choice(["clock", "clock", "always"]),
        }
        proxy, address = proxy_to(server)
        plan_cuts(proxy, chance, cuts)

        result = user.offload(address, program, seed, threads, steps, env=env).succeeded()
        lines = lines_by_thread(result.stdout)
        assert len(lines) == threads, result
        assert all(numbers == list(range(len(numbers))) for numbers in lines.values()), result
        assert proxy.cuts_made, result
