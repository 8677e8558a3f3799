"""`omp-remote doctor --ssh`."""

from harness.doctor import Findings


def test_every_check_shares_one_login(laptop, smoke):
    found = Findings(laptop.start("doctor", smoke).finish(300).succeeded())
    assert found.checks("ok")[-4:] == ["versions", "link", "images", "launch"]
    assert laptop.account.logins == 1
