"""Rows of one group or period tend to err together, and then say less than their number suggests.

A role is one way in which rows belong together: "group", or one of `TIME_ROLES`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypedDict

import numpy as np

from giveortake.models.arrays import Flags, Floats

Labels = Any  # (rows,): equal for rows that belong together

# The moment itself, then ever longer periods. For dates these are a day, a week and four weeks.
TIME_ROLES = ("time", "short_period", "medium_period", "long_period")
# Fewer periods than this say too little about how they differ.
FEWEST_PERIODS = 4


class Role(TypedDict):
    """As bundles store it. A period's correlation is what it has beyond that of the next longer period."""

    correlation: float
    company: float  # the mean number of peers


Roles = dict[str, Role]


@dataclass(frozen=True)
class DesignEffects:
    """How many of some rows are worth one independent row, for their coverage and for their mean error."""

    coverage: float = 1.0
    errors: float = 1.0
    degrees: float = math.inf  # of freedom in `errors`, where a few groups or periods had to show it


def correlation(values: Flags | Floats, labels: Labels) -> float:
    """Between the values of two rows with one label: from 0 to 1."""
    _, members, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    residuals = values - values.mean()
    pairs, variance = float(np.sum(sizes * (sizes - 1.0))), float(residuals.var())
    if not pairs or not variance or len(sizes) < 2:
        return 0.0
    # Totals about their own mean are too small, by much when the labels are few.
    totals = np.sum(np.bincount(members, residuals) ** 2) / (1 - np.sum((sizes / len(members)) ** 2))
    return float(np.clip((totals / variance - len(members)) / pairs, 0, 1))


def mean_peers(labels: Labels) -> float:
    """How many other rows share a row's label, on average."""
    sizes = np.unique(labels, return_counts=True)[1]
    return float(np.sum(sizes * (sizes - 1.0)) / len(labels))


def dependence(values: Flags | Floats, labels: Mapping[str, Labels]) -> Roles:
    """How alike the values are within each role whose labels are not None."""
    roles: Roles = {}
    for role, codes in labels.items():
        if codes is not None:
            measurable = role not in TIME_ROLES[1:] or len(np.unique(codes)) >= FEWEST_PERIODS
            alike = correlation(values, codes) if measurable else 0.0
            roles[role] = Role(correlation=alike, company=mean_peers(codes))
    # Rows of one day also share a week, and that part of their correlation must count only once.
    for shorter, longer in pairwise(roles[role] for role in TIME_ROLES if role in roles):
        shorter["correlation"] = max(shorter["correlation"] - longer["correlation"], 0.0)
    return roles


def at_least(measured: Roles, trained: Roles) -> Roles:
    """A few groups or days cannot show how alike their rows are, so training's correlation is the least."""
    return {
        role: Role(
            correlation=max(found["correlation"], trained.get(role, found)["correlation"]),
            company=found["company"],
        )
        for role, found in (trained | measured).items()
    }


def design_effect(roles: Roles) -> float:
    """Kish's: this many of the rows are worth one independent row."""
    return 1 + sum(role["correlation"] * role["company"] for role in roles.values())
