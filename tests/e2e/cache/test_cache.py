"""Bytes that the other side has do not cross again, and no state of the cache changes a result.

The program checks its own results. Its image is cached like its data, so it counts in the figures.
"""

import os
import random
import shutil

import pytest

from harness.cache import BLOCK, CacheServer, Session, count_blocks_of, files_under
from harness.process import wait_until
from harness.programs import build

KIB = 1 << 10
BLOCKS = 64
SIZE = BLOCKS * BLOCK
# Room for the handshake, the requests and the hashes, but not for a block.
OVERHEAD = BLOCK // 2


@pytest.fixture
def start_cache_server(new_user, user, clang19):
    program = build(clang19, "cache.c")
    servers = []

    def start(*options, backend="host"):
        servers.append(
            CacheServer(new_user(f"admin{len(servers)}"), user, program, options, backend)
        )
        return servers[-1]

    yield start
    for result in [server.stop() for server in servers]:
        print(result)
        result.succeeded()


@pytest.fixture
def server(start_cache_server):
    return start_cache_server()


@pytest.fixture
def image(server):
    """Puts the image in the node's cache, and gives its number of blocks."""
    return server.measure("idle").misses


def sent_by(user):
    return (user.home / "sent").read_bytes()


def await_stored(user, directory):
    wait_until(
        lambda: count_blocks_of(sent_by(user), directory) == BLOCKS, "the cache to be written"
    )


def test_image_crosses_once(server):
    cold, warm = server.measure("idle"), server.measure("idle")
    assert cold.hits == 0 and cold.misses > 0
    assert (warm.hits, warm.misses) == (cold.misses, 0)
    assert warm.up < cold.up / 2


def test_data_crosses_once(server, image):
    cold, warm = server.measure("upload", SIZE), server.measure("upload", SIZE)
    assert (cold.hits, cold.misses) == (image, BLOCKS)
    assert SIZE < cold.up < SIZE + OVERHEAD
    assert (warm.hits, warm.misses) == (image + BLOCKS, 0)
    assert warm.up < OVERHEAD


def test_cache_outlives_a_mapping(server, image):
    run = server.measure("upload_around_pause", SIZE)
    assert (run.hits, run.misses) == (image + BLOCKS, BLOCKS)
    assert run.up < SIZE + OVERHEAD


def test_longer_array_sends_only_its_new_blocks(server, image):
    server.measure("upload", SIZE)
    run = server.measure("upload", SIZE + 3 * BLOCK)
    assert (run.hits, run.misses) == (image + BLOCKS, 3)
    assert run.up < 3 * BLOCK + OVERHEAD


def test_default_mode_uses_the_cache_on_a_slow_network(server):
    cold, warm = (server.measure("upload", SIZE, mode=None, mbit_per_s=100) for _ in range(2))
    assert cold.up > SIZE
    # Blocks go by hash only once 256 KiB are under way, so the first ones may go whole.
    assert warm.hits >= BLOCKS - 4 and warm.up < OVERHEAD + (256 << 10)


@pytest.mark.threaded
def test_cache_survives_a_restart(start_cache_server, tmp_path):
    first = start_cache_server("--cache-dir", tmp_path)
    cold = first.measure("upload", SIZE)
    first.stop().succeeded()
    assert not first.cache.exists()

    warm = start_cache_server("--cache-dir", tmp_path).measure("upload", SIZE)
    assert cold.misses > BLOCKS and (warm.hits, warm.misses) == (cold.misses, 0)
    assert warm.up < OVERHEAD


@pytest.mark.threaded
def test_one_key_never_hits_anothers_blocks(server, new_user, user):
    other = new_user("other")
    server.manage("authorize", other.key, "other").succeeded()
    ours = server.measure("upload", SIZE)
    await_stored(user, server.cache / user.key)

    theirs = server.measure("upload", SIZE, user=other)
    assert (theirs.hits, theirs.misses) == (0, ours.misses) and theirs.up > SIZE
    await_stored(other, server.cache / other.key)
    assert server.measure("upload", SIZE).misses == 0


@pytest.mark.threaded
@pytest.mark.parametrize("bound", [KIB, SIZE // 4])
def test_tiny_cache_stays_within_its_bound_for_all_keys(start_cache_server, new_user, user, bound):
    server, other = start_cache_server("--cache-size", bound), new_user("other")
    server.manage("authorize", other.key, "other").succeeded()
    for sender in user, other, user:
        run = server.measure("upload", SIZE, user=sender)
        assert run.hits <= bound // BLOCK and run.hits + run.misses > BLOCKS
        assert run.up > SIZE - bound
    server.stop()
    assert sum(map(len, files_under(server.cache).values())) <= bound


def test_full_cache_makes_room_for_new_blocks(start_cache_server):
    server = start_cache_server("--cache-size", SIZE)
    server.measure("upload", 2 * SIZE)
    cold, warm = (server.measure("exchange_odd_size", 4 * BLOCK) for _ in range(2))
    assert cold.misses >= 4 and warm.misses == 0


@pytest.mark.parametrize(
    "options, mode", [((), "off"), (("--cache-size", 0), "on")], ids=["by-user", "by-server"]
)
def test_cache_that_is_off_leaves_nothing_on_the_server(start_cache_server, user, options, mode):
    server = start_cache_server(*options)
    for _ in range(2):
        run = server.measure("upload", SIZE, mode=mode)
        assert run.hits == 0 and run.up > SIZE
    assert server.measure("send_back_download", SIZE, mode=mode).hits == 0
    server.stop()
    assert not files_under(server.cache)
    assert count_blocks_of(sent_by(user), server.admin.home) == 0


def test_unknown_cache_mode_is_refused(server):
    result = server.run(server.program, "idle", env={"LIBOMPTARGET_REMOTE_CACHE": "maybe"})
    result.failed("LIBOMPTARGET_REMOTE_CACHE", "maybe", "auto", "off")


def test_unwritable_cache_only_misses(server, user):
    # A file in the directory's place stops even root.
    server.cache.mkdir(exist_ok=True)
    (server.cache / user.key).touch()
    for _ in range(2):
        run = server.measure("upload", SIZE)
        assert run.misses >= BLOCKS and run.up > SIZE


def rewrite(pattern, change):
    """Damage done in place, so that it also reaches a server that holds the file open."""

    def damage(cache):
        for path, content in files_under(cache, pattern).items():
            with open(os.open(path, os.O_WRONLY | os.O_CREAT), "wb") as file:
                file.write(change(content))
                file.truncate()

    return damage


def flip_a_bit_in_each_block(content):
    changed = bytearray(content)
    for offset in range(BLOCK // 2, len(changed), BLOCK):
        changed[offset] ^= 1
    return changed


# What is done to the cache, and whether that puts the blocks beyond a running server's reach.
DAMAGES = {
    "deleted": (lambda cache: shutil.rmtree(cache, ignore_errors=True), True),
    "blocks-flipped": (rewrite("*.blocks", flip_a_bit_in_each_block), True),
    "blocks-shifted": (rewrite("*.blocks", lambda old: old[BLOCK:] + old[:BLOCK]), True),
    "blocks-emptied": (rewrite("*.blocks", lambda old: b""), True),
    "index-garbled": (rewrite("*.index", lambda old: random.randbytes(len(old))), False),
    "index-cut-short": (rewrite("*.index", lambda old: old[:5]), False),
}


@pytest.mark.parametrize("kind", DAMAGES)
def test_damage_between_two_uploads_only_costs_misses(server, image, user, kind):
    damage, unreachable = DAMAGES[kind]
    session = Session(server, "upload_around_pause", SIZE)
    session.process.wait_for_output("paused\n")
    await_stored(user, server.cache)
    damage(server.cache)
    run = session.finish()

    assert run.hits + run.misses == image + 2 * BLOCKS
    assert run.misses >= (2 * BLOCKS if unreachable else BLOCKS)
    assert run.misses * BLOCK < run.up < run.misses * BLOCK + OVERHEAD
    server.measure("upload", SIZE)
    assert server.measure("upload", SIZE).misses == 0, "the cache did not recover"


@pytest.mark.parametrize("kind", DAMAGES)
def test_damage_while_the_server_is_down_only_costs_misses(start_cache_server, tmp_path, kind):
    first = start_cache_server("--cache-dir", tmp_path)
    first.measure("upload", SIZE)
    first.stop().succeeded()
    DAMAGES[kind][0](tmp_path)

    second = start_cache_server("--cache-dir", tmp_path)
    assert second.measure("upload", SIZE).misses >= BLOCKS
    assert second.measure("upload", SIZE).misses == 0, "the cache did not recover"


@pytest.mark.parametrize("kind", DAMAGES)
def test_damage_during_uploads_only_costs_misses(server, image, user, kind):
    damage, unreachable = DAMAGES[kind]
    session = Session(server, "upload_until_input_ends", SIZE)

    def await_whole_rounds():
        rounds = session.process.stdout.count("round")
        session.process.wait_for_output(f"round {rounds + 3}\n")

    await_whole_rounds()
    await_stored(user, server.cache)
    for _ in range(2):
        damage(server.cache)
        await_whole_rounds()
    run = session.finish()
    assert run.hits + run.misses == image + session.process.stdout.count("round") * BLOCKS
    assert run.hits > image
    assert run.misses >= (2 * BLOCKS if unreachable else BLOCKS)


@pytest.mark.parametrize("mode", ["on", "off"])
def test_download_skips_what_the_host_holds(server, mode):
    run = server.measure("download_two_changes", SIZE, mode=mode, mbit_per_s=100)
    assert 2 * BLOCK < run.down < 2 * BLOCK + OVERHEAD


def test_download_has_only_the_hashes_that_a_request_has_room_for(start_cache_server):
    server = start_cache_server("--max-request-size", 4 * KIB)
    blocks, room = 400, 4 * KIB // 16
    run = server.measure("download_two_changes", blocks * BLOCK)
    assert (blocks - room) * BLOCK < run.down < (blocks - room // 2) * BLOCK


@pytest.mark.threaded
def test_threads_that_share_an_array_download_each_change_once(server):
    changes = 4 * 10
    run = server.measure("threads_download_one_array", 16 * BLOCK)
    assert changes * BLOCK < run.down < changes * BLOCK + OVERHEAD


def test_downloaded_blocks_are_hits_when_sent_back(server, image):
    run = server.measure("send_back_download", SIZE)
    assert (run.hits, run.misses) == (image + BLOCKS, BLOCKS)
    assert run.down > SIZE and run.up < SIZE + OVERHEAD


@pytest.mark.parametrize("mode", ["on", "auto"])
def test_zeros_cost_nothing(server, image, mode):
    run = server.measure("exchange_zeros", SIZE, mode=mode, mbit_per_s=100)
    assert run.misses == 0
    assert run.up < OVERHEAD and run.down < OVERHEAD


@pytest.mark.parametrize("mode", ["on", "off"])
def test_compressible_data_is_compressed_on_a_slow_network(server, mode):
    run = server.measure("exchange_compressible", SIZE, mode=mode, mbit_per_s=50)
    assert run.hits == 0
    assert SIZE / 8 < run.up < SIZE / 2 and SIZE / 8 < run.down < SIZE / 2


# Sizes around each edge, and the blocks that they make. Less than 16 KiB travels inline.
EDGES = {
    16 * KIB - 1: 0,
    16 * KIB: 1,
    16 * KIB + 1: 1,
    BLOCK - 1: 1,
    BLOCK: 1,
    BLOCK + 1: 1,
    BLOCK + 16 * KIB - 1: 1,
    BLOCK + 16 * KIB: 2,
    3 * BLOCK - 1: 3,
    3 * BLOCK: 3,
    3 * BLOCK + 1: 3,
}


def test_sizes_around_the_edges_of_blocks(server, image):
    for size, blocks in EDGES.items():
        run = server.measure("exchange_odd_size", size)
        assert (run.hits, run.misses) == (image + blocks, blocks), size
        assert run.down < 2 * BLOCK + OVERHEAD, size


def test_each_row_of_a_strided_copy_is_cut_by_itself(server, image):
    for size, blocks in (16 * KIB - 8, 0), (16 * KIB, 1), (BLOCK + 8, 1), (BLOCK + 16 * KIB, 2):
        run = server.measure("exchange_rows", size)
        assert (run.hits, run.misses) == (image + 4 * blocks, 4 * blocks), size
        if blocks:
            assert run.down < 16 * KIB + OVERHEAD, size


@pytest.mark.threaded
def test_devices_share_the_cache(start_cache_server):
    server = start_cache_server(backend="host:2")
    server.measure("idle")
    run = server.measure("upload_to_two_devices", SIZE)
    assert run.hits > BLOCKS and run.misses == BLOCKS
    assert run.up < SIZE + OVERHEAD


@pytest.mark.parametrize("size", [SIZE, SIZE + 8, SIZE + 16 * KIB])
def test_copy_between_devices_sends_no_block_twice(start_cache_server, size):
    server = start_cache_server(backend="host:2")
    server.measure("idle")
    run = server.measure("copy_between_devices", size)
    assert run.misses == BLOCKS + (size - SIZE >= 16 * KIB)
    assert run.up < size + OVERHEAD
