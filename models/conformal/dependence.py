"""Rows of one group or moment tend to miss together, and then say less than their number suggests."""

from typing import Any

import numpy as np

from giveortake.models.arrays import Flags

Labels = Any  # (rows,): equal for rows that belong together


def correlation(covered: Flags, labels: Labels) -> float:
    """Between two rows with one label, of being covered: from 0 to 1."""
    _, members, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    residuals = covered - covered.mean()
    pairs, variance = float(np.sum(sizes * (sizes - 1.0))), float(residuals.var())
    if not pairs or not variance or len(sizes) < 2:
        return 0.0
    # Totals about their own mean are too small, by much when the labels are few.
    totals = np.sum(np.bincount(members, residuals) ** 2) / (1 - np.sum((sizes / len(members)) ** 2))
    return float(np.clip((totals / variance - len(members)) / pairs, 0, 1))


def company(labels: Labels) -> float:
    """How many other rows share a row's label, on average."""
    sizes = np.unique(labels, return_counts=True)[1]
    return float(np.sum(sizes * (sizes - 1.0)) / len(labels))


def dependence(covered: Flags, labels: dict[str, Labels]) -> dict[str, dict[str, float]]:
    """What an evaluation records for each role, "group" or "time", whose labels are not None."""
    return {
        role: {"correlation": correlation(covered, values), "company": company(values)}
        for role, values in labels.items()
        if values is not None
    }


def design_effect(roles: dict[str, dict[str, float]]) -> float:
    """Kish's: this many of the rows are worth one independent row."""
    return 1 + sum(role["correlation"] * role["company"] for role in roles.values())


def calibration_worth(bundle: Any) -> float:
    return float(bundle.calibration_worth)
