"""Running `omp-remote doctor`, and reading what it finds."""

import re


class DoctorOutput:
    """What the doctor printed, as (verdict, check, text)."""

    def __init__(self, result):
        self.result = result
        pattern = r"^(ok|FAILED|warning|skipped) +(.{13})  (.*(?:\n  .*)*)"
        entries = re.findall(pattern, result.stdout, re.M)
        self.entries = [(verdict, check.strip(), text) for verdict, check, text in entries]

    def checks(self, wanted):
        return [check for verdict, check, _ in self.entries if verdict == wanted]

    def text(self, wanted):
        return "\n".join(text for _, check, text in self.entries if check == wanted)

    def failed_only(self, check, *words):
        assert self.checks("FAILED") == [check] and self.result.status == 1, str(self.result)
        for word in words:
            assert str(word) in self.text(check), f"no {word!r}\n{self.result}"
        return self


def start_doctor(user, address, *arguments, **options):
    servers = ["--server", address] if address else []
    return user.start(user.product.client, "doctor", *servers, *arguments, **options)


def doctor(*arguments, **options):
    return DoctorOutput(start_doctor(*arguments, **options).finish(300))
