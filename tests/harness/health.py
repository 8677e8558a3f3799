"""The pages of a server that was started with --metrics."""

import re
from http.client import HTTPConnection

from harness.process import TIMEOUT, wait_until


def fetch(server, path):
    """Returns the status and the text."""
    address = re.search(r"metrics at http://(\S+)/metrics", server.process.stderr)[1]
    connection = HTTPConnection(address, timeout=TIMEOUT)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def await_health(server, status):
    """Waits until /healthz has that status, and returns its text."""

    def text():
        found, page = fetch(server, "/healthz")
        return found == status and page

    return wait_until(text, f"status {status} from /healthz")
