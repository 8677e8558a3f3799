"""Two hosts in network namespaces of their own, joined by a cable."""

from harness.namespaces import Namespaces

NODE, LAPTOP, LAPTOP_ELSEWHERE = "10.0.0.1", "10.0.0.2", "10.0.0.3"


class Host:
    def __init__(self):
        self.namespace = Namespaces.new("net")
        self.enter = self.namespace.enter()

    def do(self, command):
        self.namespace.run(*command.split())


class Network:
    def __enter__(self):
        self.node, self.laptop = Host(), Host()
        far_end = self.laptop.namespace.path("net")
        self.node.do(f"ip link add cable type veth peer name cable netns {far_end}")
        for host, address in (self.node, NODE), (self.laptop, LAPTOP):
            host.do(f"ip address add {address}/24 dev cable")
            host.do("ip link set cable up")
        return self

    def __exit__(self, *_):
        self.node.namespace.close()
        self.laptop.namespace.close()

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
