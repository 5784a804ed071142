"""Choose which effects a table gets. This is done once, on all rows; each fold then fits its own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.table.effects.design import FIRST_TERM, SLOTS, TERMS
from giveortake.training.learners.sparse_ridge import Problem, Solution
from giveortake.training.table.data import Data
from giveortake.training.table.effects.design import Blocks, Key, Place, make_blocks, number_levels
from giveortake.training.table.effects.parts import SERVED
from giveortake.training.table.effects.places import coordinate_pairs, grids
from giveortake.training.table.effects.search import crossed_keys, level_gain, runs, shared_share

# A category needs effects from this many levels. Fewer are left to the members.
MANY_LEVELS = 8
FEWEST_ROWS = 150
# Wide tables give only their most related columns.
MOST_NUMBERS = MOST_CATEGORIES = 30
SEARCHED_ROWS = 150_000
FIRST_PENALTY = 5.0


@dataclass(frozen=True)
class Effort:
    sweeps: int
    searched_features: int
    crossed_keys: int
    runs: int
    reported_keys: int
    marked_terms: int
    grids: int


STANDARD, FAST = Effort(8, 12, 6, 2, 8, 24, 10), Effort(4, 9, 4, 1, 4, 6, 5)


@dataclass(frozen=True)
class Plan:
    blocks: Blocks
    penalties: Floats  # in the order of fitting
    spread_penalties: Floats
    sweeps: int
    parts: Ints  # as in `Effects`
    marked: Ints
    quantile_keys: tuple[int, ...]
    runs: tuple[tuple[int, int], ...]  # a key, and the feature that orders its rows


def needs_effects(data: Data) -> bool:
    """Whether the table has text, or enough rows and either coordinates or a category of many levels."""
    features = data.schema.features
    return any(feature.vocabulary for feature in features) or (
        len(data.target) >= FEWEST_ROWS
        and (data.levels.max(initial=0) >= MANY_LEVELS or bool(coordinate_pairs(features, data.features)))
    )


class Planner:
    """Starts from an additive model of the columns as they are, and adds what its residuals call for."""

    def __init__(self, data: Data, fast: bool) -> None:
        self.data, self.effort = data.head(SEARCHED_ROWS), FAST if fast else STANDARD
        self.all_rows = data.features
        features, matrix = data.schema.features, self.data.features
        self.pairs = coordinate_pairs(features, matrix)
        self.categories = [j for j in data.kept.tolist() if features[j].levels]

    def held_out(self, target: Floats) -> Floats:
        """The plain additive model's out-of-sample predictions of any target, for the searched rows."""
        problem = self._plain[1]
        return target - problem.held_out(self._tuned(problem, target, 4).residuals)

    def plan(self, target: Floats) -> Plan:
        """`target` is warped."""
        effort, (blocks, problem), target = self.effort, self._plain, target[:SEARCHED_ROWS]
        matrix, keys = self.data.features, list(blocks.keys)
        solution = self._tuned(problem, target, effort.sweeps)
        residuals = _tamed(solution.residuals[:, SERVED])
        crossed = crossed_keys(matrix, residuals, self._places(), set(keys), effort.crossed_keys)
        blocks = make_blocks(self.data.schema.features, self.all_rows, keys + crossed, self._numbers)
        entries = blocks.design.entries(matrix)
        problem = blocks.problem(entries, self.data.parts, self.data.weights)
        solution = self._tuned(problem, target, effort.sweeps + 2)
        spread = problem.solve(
            spread_targets(problem, solution), 4 * solution.penalties + 10, effort.sweeps // 2 + 1, tune=True
        )

        exact = [at for at in range(len(blocks.keys)) if blocks.keys[at] not in self._grids]
        levels = {at: (entries.columns[:, at] - blocks.ends[at, 0]).astype(np.int64) for at in exact}
        sizes = {at: float(np.std(solution.coefficients[entries.columns[:, at], SERVED])) for at in exact}
        many = [at for at in exact if np.diff(blocks.ends[at])[0] >= MANY_LEVELS]
        many.sort(key=lambda at: -sizes[at])
        ordering = [j for j in self._numbers.tolist() if self._distinct[j] >= 3][: effort.searched_features]
        along = runs(matrix, residuals, {at: levels[at] for at in many[:10]}, ordering, effort.runs)
        return Plan(
            blocks,
            solution.penalties,
            spread.penalties,
            effort.sweeps,
            self._parts(blocks, many[: effort.reported_keys]),
            self._marked(blocks),
            _quantile_keys({at: levels[at] for at in many}, target),
            tuple(along),
        )

    @cached_property
    def _numbers(self) -> Ints:
        """Most related first, after the time."""
        numbers = np.setdiff1d(self.data.kept, self.categories)
        strength = self.data.relatedness(numbers)
        strength[numbers == self.data.time_feature] = np.inf
        return numbers[np.argsort(-strength, kind="stable")[:MOST_NUMBERS]]

    @cached_property
    def _distinct(self) -> dict[int, int]:
        return {j: len(np.unique(self.data.features[:, j])) for j in self._numbers.tolist()}

    @cached_property
    def _grids(self) -> dict[Key, int]:
        """Each grid, and its pair of coordinates."""
        pairs = enumerate(self.pairs)
        return {key: at for at, pair in pairs for key in grids(pair, self.data.features, self.effort.grids)}

    @cached_property
    def _ranked_categories(self) -> list[int]:
        """Those with many levels count most, since the members make the least of them."""
        matrix, ranks = self.data.features, self.data.target_ranks

        def worth(j: int) -> float:
            gain, _ = level_gain(number_levels(matrix, (Place(j),)), ranks)
            return float((gain + 0.01) * np.log(self.data.schema.features[j].levels + 1))

        return sorted(self.categories, key=lambda j: -worth(j))[:MOST_CATEGORIES]

    @cached_property
    def _plain(self) -> tuple[Blocks, Problem]:
        data, keys = self.data, [(Place(j),) for j in self._ranked_categories]
        blocks = make_blocks(data.schema.features, data.features, [*keys, *self._grids], self._numbers)
        return blocks, blocks.problem(blocks.design.entries(data.features), data.parts, data.weights)

    def _tuned(self, problem: Problem, target: Floats, sweeps: int) -> Solution:
        first = np.full(len(problem.blocks), FIRST_PENALTY)
        return problem.solve(target.astype(np.float32)[:, None], first, sweeps, tune=True)

    def _places(self) -> list[Place]:
        """What a crossed key may be made of: categories, numbers that repeat, and the day of a date."""
        data, most = self.data, self.effort.searched_features
        if not self.categories:
            return []
        numbers = []
        for j in self._numbers.tolist():
            if j in data.date_features and j != data.time_feature:
                numbers.append(Place(j, 1.0, -data.date_features[j]))
            elif j != data.time_feature and self._distinct[j] <= len(data.target) / 8:
                numbers.append(Place(j))
        categories = [Place(j) for j in self._ranked_categories[: max(most // 2, most - len(numbers))]]
        return (categories + numbers)[:most]

    def _parts(self, blocks: Blocks, reported: list[int]) -> Ints:
        """The members are told the sums of each reported key, each pair's grids, and each text."""
        design, first_text = blocks.design, len(reported) + len(self.pairs)
        keys = np.full(len(blocks.keys), -1)
        keys[reported] = np.arange(len(reported))
        for at, key in enumerate(blocks.keys):
            if key in self._grids:
                keys[at] = len(reported) + self._grids[key]
        texts = np.repeat(first_text + np.arange(len(design.texts)), design.texts[:, SLOTS])
        return np.concatenate([keys, np.full(2 * len(design.numbers), -1), texts])

    def _marked(self, blocks: Blocks) -> Ints:
        """The commonest words, which trees may combine. A vocabulary starts with its commonest terms."""
        marked = []
        for text, column in zip(blocks.design.texts, self.data.text_columns, strict=True):
            words = [at for term, at in column.indices.items() if " " not in term and at < text[TERMS]]
            count = min(self.effort.marked_terms // len(blocks.design.texts), len(self.data.target) // 50)
            marked += [blocks.design.first_term + text[FIRST_TERM] + at for at in words[:count]]
        return np.array(marked, np.int64)


def spread_targets(problem: Problem, solution: Solution) -> np.ndarray:
    """Roots of the errors' sizes, which are nearly normal. Each fit has its own errors: those of another
    fit would carry the targets of the rows that this one must not see."""
    roots: np.ndarray = np.sqrt(np.abs(problem.left_out(solution)))
    return roots


def _tamed(residuals: np.ndarray) -> Floats:
    reach = 5 * residuals.std()
    tamed: Floats = residuals.clip(-reach, reach).astype(np.float64)
    return tamed


def _quantile_keys(levels: dict[int, Ints], target: Floats) -> tuple[int, ...]:
    """The key that says most of the target on its own, and one whose rows often share one value."""
    if not levels:
        return ()
    gains = {at: level_gain(own, target - target.mean())[0] for at, own in levels.items()}
    shares = {at: shared_share(own, target) for at, own in levels.items()}
    best, tied = max(gains, key=gains.__getitem__), max(shares, key=shares.__getitem__)
    chance = shared_share(np.zeros(len(target), np.int64), target)
    chosen = [best] if gains[best] > 0.1 else []
    return tuple(dict.fromkeys([*chosen, tied] if shares[tied] > chance + 0.1 else chosen))
