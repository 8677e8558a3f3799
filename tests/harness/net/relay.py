"""The benchmark's relay, which slows a connection to a port on loopback and counts its bytes."""


class Relay:
    def __init__(self, user, port, round_trip_ms=0, mbit_per_s=0):
        relay = user.product.prefix / "bench/relay"
        self._process = user.start(relay, port, round_trip_ms, mbit_per_s)
        self._process.wait_for_output("\n")
        self.port = int(self._process.stdout)

    def finish(self):
        """Waits for its connections to close, and gives the bytes that went up and down."""
        _, up, down = map(int, self._process.finish().succeeded().stdout.split())
        return up, down
