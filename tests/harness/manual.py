"""The messages that the manual quotes."""

import re

from harness import ROOT


def quoted_messages():
    """Returns the quotations in the first column of the tables of docs/troubleshooting.md."""
    page = (ROOT / "docs/troubleshooting.md").read_text()
    return re.findall(r"`(.*?)`", " ".join(re.findall(r"^\| (`.*?`) \|", page, re.M)))


def documented(result):
    """Asserts that a user who got this standard error would find it in the manual."""
    found = any(words in result.stderr for words in quoted_messages())
    assert found, f"docs/troubleshooting.md quotes no part of this message\n{result}"
    return result
