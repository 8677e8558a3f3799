"""What a run of the benchmark found: as JSON, and as Markdown tables."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import Sequence

from .shapes import WAIT_MODES, Timing
from .targets import Row, Target
from .units import duration, size


@dataclass
class Results:
    setting: str  # the machine and the backend
    quick: bool  # too small to be judged
    targets: dict[str, list[Row]] = field(default_factory=dict)
    shapes: dict[str, Timing] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Results:
        data = json.loads(text)
        data["targets"] = {
            name: [Row(target=Target(**row.pop("target")), **row) for row in rows]
            for name, rows in data["targets"].items()
        }
        data["shapes"] = {name: Timing(**timing) for name, timing in data["shapes"].items()}
        return cls(**data)

    @property
    def rows(self) -> list[Row]:
        return [row for rows in self.targets.values() for row in rows]

    def verdict(self, row: Row) -> str:
        return "not judged" if self.quick else "yes" if row.target.is_met_by(row.value) else "NO"

    @property
    def passed(self) -> bool:
        return not self.failures and all(self.verdict(row) != "NO" for row in self.rows)

    def __str__(self) -> str:
        targets = _table(
            ["work", "target", "measured", "baseline", "met"],
            [[r.work, str(r.target), r.measured, r.baseline, self.verdict(r)] for r in self.rows],
        )
        columns = (*WAIT_MODES, "loopback")
        shapes = _table(
            ["time a step, 20 ms, 100 Mbit/s", *columns, "whole run up", "down"],
            [
                [t.work, *(duration(t.seconds[c]) for c in columns), size(t.up), size(t.down)]
                for t in self.shapes.values()
            ],
        )
        heading = f'{self.setting}. "Bare" is ZeroMQ with CURVE and nothing else.'
        failures = [f"{name} FAILED: {why}" for name, why in self.failures.items()]
        return "\n\n".join(filter(None, [heading, targets, shapes, *failures]))


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
