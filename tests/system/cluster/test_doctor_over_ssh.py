"""`omp-remote doctor --ssh`."""

from harness.doctor import DoctorOutput


def test_every_check_shares_one_login(client, smoke):
    found = DoctorOutput(client.start("doctor", smoke).finish(300).succeeded())
    assert found.checks("ok")[-5:] == ["versions", "sandbox", "link", "images", "launch"]
    assert client.account.logins == 1
