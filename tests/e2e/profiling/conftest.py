"""Fixtures for the tests of reports, traces, hints and the progress line."""

import itertools
import json
from dataclasses import dataclass

import pytest

from harness.net.relay import Relay
from harness.process import Result
from harness.programs import build


@pytest.fixture
def program(clang19):
    return build(clang19, "reported.c")


@pytest.fixture
def slow_network(user):
    """Puts a relay before a server. Its `address` stands for the server's."""
    relays = []

    def start(server, **network):
        relay = Relay(user, server.endpoint.split(":")[1], **network)
        relay.address = f"{server.key}@127.0.0.1:{relay.port}"
        relays.append(relay)
        return relay

    yield start
    for relay in relays:
        relay.finish()


@dataclass
class Observation:
    result: Result
    report: dict
    events: list

    def slices(self, category):
        found = [event for event in self.events if event.get("cat") == category]
        return sorted(found, key=lambda event: event["ts"])

    def waits(self, reason):
        return [wait for wait in self.report["waits"] if wait["reason"] == reason]


@pytest.fixture
def observe(user):
    """Runs a program with the report, in both forms, and the trace."""
    numbers = itertools.count()

    def run(address, *command, env=None):
        number = next(numbers)
        report, trace = f"report{number}.json", f"trace{number}.json"
        variables = {
            "LIBOMPTARGET_REMOTE_REPORT": 1,
            "LIBOMPTARGET_REMOTE_REPORT_JSON": report,
            "LIBOMPTARGET_PROFILE": trace,
        }
        result = user.offload(address, *command, env={**variables, **(env or {})}).succeeded()
        report, trace = (json.loads((user.home / name).read_bytes()) for name in (report, trace))
        return Observation(result, report, trace["traceEvents"])

    return run
