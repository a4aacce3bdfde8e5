"""The rows of times, and their means."""

from __future__ import annotations

import statistics
from dataclasses import dataclass, field

from ..harness import OURS, spell


@dataclass
class Row:
    program: str
    seconds: dict[str, float] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    launches: int = 0

    def ratio(self, peer: str, ours: str = OURS) -> float | None:
        both = ours in self.seconds and peer in self.seconds
        return self.seconds[peer] / self.seconds[ours] if both else None

    def __str__(self) -> str:
        ours = spell(self.seconds[OURS]) if OURS in self.seconds else "-"
        peers = [
            f"{peer} {spell(seconds)}" + (f" ({ratio:.2f}x)" if (ratio := self.ratio(peer)) else "")
            for peer, seconds in self.seconds.items()
            if peer != OURS
        ]
        peers += [f"{name} FAILED: {why}" for name, why in self.failures.items()]
        return f"{self.program:<25}{ours:>9}{self.launches:>9} launches | {', '.join(peers)}"


def ratios_to(rows: list[Row], peer: str, ours: str = OURS) -> dict[str, float]:
    return {row.program: ratio for row in rows if (ratio := row.ratio(peer, ours))}


def summarise(rows: list[Row], peer: str, ours: str) -> str:
    """State a geometric mean, and name each program that it leaves out."""
    lines = [f"{ours} against {peer}: no program ran on both."]
    if ratios := ratios_to(rows, peer, ours):
        mean, worst = (
            statistics.geometric_mean(ratios.values()),
            min(ratios, key=ratios.__getitem__),
        )
        lines[0] = (
            f"{ours} against {peer}: geometric mean {mean:.2f}x over {len(ratios)} of "
            f"{len(rows)} programs, worst {ratios[worst]:.2f}x ({worst})."
        )
    left_out: dict[str, list[str]] = {}
    for row in rows:
        if row.program not in ratios:
            causes = [
                f"{name}: {why}" for name, why in row.failures.items() if name in (ours, peer)
            ]
            left_out.setdefault("; ".join(causes) or "past the deadline", []).append(row.program)
    lines += [f"    left out ({why}): {', '.join(names)}" for why, names in left_out.items()]
    return "\n".join(lines)
