"""Two hosts in network namespaces of their own, joined by a cable."""

from harness.system.namespaces import Namespaces

SERVER_IP, CLIENT_IP, OTHER_CLIENT_IP = "10.0.0.1", "10.0.0.2", "10.0.0.3"


class Host:
    def __init__(self):
        self.namespace = Namespaces.new("net")
        self.enter = self.namespace.enter()

    def do(self, command):
        self.namespace.run(*command.split())


class Network:
    def __enter__(self):
        self.server, self.client = Host(), Host()
        far_end = self.client.namespace.path("net")
        self.server.do(f"ip link add cable type veth peer name cable netns {far_end}")
        for host, address in (self.server, SERVER_IP), (self.client, CLIENT_IP):
            host.do(f"ip address add {address}/24 dev cable")
            host.do("ip link set cable up")
        return self

    def __exit__(self, *_):
        self.server.namespace.close()
        self.client.namespace.close()

    def swallow_packets(self):
        for host in self.server, self.client:
            host.do("nft add table ip hole")
            host.do("nft add chain ip hole in { type filter hook input priority 0; policy drop; }")

    def restore_packets(self):
        for host in self.server, self.client:
            host.do("nft delete table ip hole")

    def move_client(self):
        self.client.do(f"ip address delete {CLIENT_IP}/24 dev cable")
        self.client.do(f"ip address add {OTHER_CLIENT_IP}/24 dev cable")
