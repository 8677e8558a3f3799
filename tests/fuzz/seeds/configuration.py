"""For each reader of configuration.c: its words, and the text of its file."""

COMMAND, AUTHORIZED, FIND, SAVE, SECRET, ENVIRONMENT, TEXT = range(7)
KEY, ZERO_KEY = "omr1_" + 42 * "b" + "A", "omr1_" + 43 * "A"
SERVERS = f"# saved\nnear {KEY}@gpu1\nfar {ZERO_KEY}@[::1]:7000 # remark\n"
OPTIONS = {
    "state-dir": "/var/lib/omp-remote",
    "listen": "[::]:7745",
    "metrics": "127.0.0.1:9745",
    "backend": "cuda:2,host",
    "cache-size": "20 GiB",
    "resume-for": "1.5min",
    "max-sessions": "64",
    "memory-limit": "500M",
    "sandbox": "best-effort",
    "sandbox-allow": "cuda:socket, cuda:read=/opt/*,hsa:env=HSA_*,hsa:all",
}
VARIABLES = [
    "LIBOMPTARGET_REMOTE_WAIT=Data ",
    "LIBOMPTARGET_INFO=0x1f",
    "LIBOMPTARGET_STACK_SIZE=64K",
    "OMP_NUM_TEAMS=8",
    "OMP_DEFAULT_DEVICE=1",
]


def seed(reader, *words, file=""):
    return bytes([reader]) + "\0".join([*words, file]).encode()


def valid():
    for name, value in OPTIONS.items():
        yield seed(
            COMMAND, "", "serve", "--config", "/c", file=f"{name} = '{value}'\ndrain-for=2h\n"
        )
    yield seed(COMMAND, "", "serve", *(f"--{name}={value}" for name, value in OPTIONS.items()))
    yield seed(COMMAND, "", "serve", "--private", KEY, "--owner", "7", "--help")
    yield seed(COMMAND, "", "serve", "--private", KEY, "--owner", "7")
    yield seed(COMMAND, "", "run", "--ssh", "me@login", "--slurm", r"""-p 'a b' -J "\"" """, "a")
    yield seed(AUTHORIZED, KEY, "alice@laptop", file=f"\ufeff{ZERO_KEY} bob # remark\r\n")
    yield seed(FIND, f"near, {KEY}@node:1,far", file=SERVERS)
    yield seed(FIND, "", file=SERVERS)
    yield seed(SAVE, "third", f"{KEY}@10.0.0.1:22", file=SERVERS)
    yield seed(SECRET, "", file=f"# secret\n{KEY.replace('_', 'secret_')}\n")
    yield seed(ENVIRONMENT, *VARIABLES)
    yield seed(TEXT, " 18446744073709551615 ", "listen")
    yield seed(TEXT, "é\x1b[0m\u009b", "é")


def invalid():
    yield seed(COMMAND, "", "serve", "--config=/c", file="lisen = a\n")
    yield seed(COMMAND, "", "serv", "--json")
    yield seed(FIND, "naer", file=SERVERS)
    yield seed(AUTHORIZED, KEY, "first", file="")
    yield seed(AUTHORIZED, KEY.replace("bb", "é", 1), "first")
