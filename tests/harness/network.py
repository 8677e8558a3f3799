"""Two hosts in network namespaces of their own, joined by a cable."""

import os
import signal

import pytest

from harness.namespaces import Namespaces
from harness.process import Process, run

NODE, LAPTOP, LAPTOP_ELSEWHERE = "10.0.0.1", "10.0.0.2", "10.0.0.3"


class Host:
    def __init__(self):
        self._holder = Process("unshare", "--net", "sh", "-c", "echo ready; exec cat")
        self._holder.wait_for_output("ready")
        self.namespace = Namespaces.of(self._holder.pid, "net")

    @property
    def enter(self):
        return self.namespace.enter()

    def do(self, command):
        run(*self.enter, *command.split(), env={"PATH": "/usr/sbin:/usr/bin"}).succeeded()

    def remove(self):
        self.namespace.close()
        self._holder.send_signal(signal.SIGKILL)
        self._holder.finish()


class Network:
    def __enter__(self):
        if os.geteuid() != 0:
            pytest.skip("only root can make network namespaces")
        self.node, self.laptop = Host(), Host()
        far_end = self.laptop.namespace.path("net")
        self.node.do(f"ip link add cable type veth peer name cable netns {far_end}")
        for host, address in (self.node, NODE), (self.laptop, LAPTOP):
            host.do(f"ip address add {address}/24 dev cable")
            host.do("ip link set cable up")
        return self

    def __exit__(self, *_):
        self.node.remove()
        self.laptop.remove()

    def swallow_packets(self):
        for host in self.node, self.laptop:
            host.do("nft add table ip hole")
            host.do("nft add chain ip hole in { type filter hook input priority 0; policy drop; }")

    def restore_packets(self):
        for host in self.node, self.laptop:
            host.do("nft delete table ip hole")

    def move_laptop(self):
        self.laptop.do(f"ip address delete {LAPTOP}/24 dev cable")
        self.laptop.do(f"ip address add {LAPTOP_ELSEWHERE}/24 dev cable")
