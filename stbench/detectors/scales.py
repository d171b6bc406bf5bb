"""The checks on a grid of scales and a point budget, for every detector that has them."""

from typing import Any

from stbench.core.checks import check_number, checked_list


def checked_scales(name: str, values: Any) -> tuple[float, ...]:
    return checked_list(f"scales.{name}", values, 0.5, 64)


def check_scales_and_budget(detector: Any) -> None:
    """For `__post_init__`; it also turns the frozen detector's scales into tuples."""
    for name in ("sigmas", "taus"):
        object.__setattr__(detector, name, checked_scales(name, getattr(detector, name)))
    if detector.budget is not None:
        check_number("detector.budget", detector.budget, 0.001)
