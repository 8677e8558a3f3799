"""Figures as people read them."""

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30


def number(value: float) -> str:
    """Three significant digits, but never an exponent for a large value."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{number(seconds * scale)} {unit}"


def size(count: float) -> str:
    scale, unit = (GIB, "GiB") if count >= GIB else (MIB, "MiB") if count >= MIB else (KIB, "KiB")
    return f"{number(count / scale)} {unit}"
