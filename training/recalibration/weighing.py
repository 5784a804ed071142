"""How much each batch of scores counts.

As long as the batches agree, each counts by what it is worth. Once the latest ones differ from the earlier
ones beyond chance, the earlier ones are set aside. They stay in the bundle, and count again if the change
turns out to have been a passing one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from scipy.special import expit

from giveortake.models.arrays import Floats
from giveortake.models.conformal.batches import Batch, Sketch
from giveortake.models.conformal.mixing import Misses, mix

MOST_BATCHES, MOST_SCORES = 12, 50_000
# The chi-squared statistic at which a change is as likely as not. Chance reaches it once in 1,000 looks.
EVEN_ODDS = 14.0
# From this chance of a change on, earlier batches count for nothing.
CERTAIN = 0.98
# One odd week is seldom a lasting change. So a lone batch of fewer days gets at most this chance.
BRIEF_DAYS, BRIEF_CHANCE = 10, 0.2
# The statistic at which other batches confirm it. Chance reaches it once in 20 looks.
CONFIRMING = 6.0
# Higher levels have too few misses to show a change soon.
HIGHEST_TESTED_LEVEL = 0.9


@dataclass(frozen=True)
class Weighed:
    """Batches from the oldest on, and the share of its worth that each one keeps."""

    batches: Sequence[Batch]
    kept: Floats

    @property
    def changed(self) -> bool:
        return bool(self.weights[0] < self.batches[0].worth / self._worths.sum() / 2)

    @property
    def weights(self) -> Floats:
        counted = self.kept * self._worths
        return counted / float(counted.sum())

    @property
    def worth(self) -> float:
        """Of the mixture, in independent rows (Kish)."""
        return float(1 / np.sum(self.weights**2 / self._worths))

    def scores(self, name: str, fewest: int = 1) -> Floats | None:
        """The mixture, as many sorted scores as it amounts to. None if no batch that counts has any."""
        pairs = zip(self.weights.tolist(), self.batches, strict=True)
        found = [(weight, batch.scores[name]) for weight, batch in pairs if weight and name in batch.scores]
        return _mixture(found, fewest) if found else None

    @property
    def _worths(self) -> Floats:
        return np.array([batch.worth for batch in self.batches])


@dataclass(frozen=True)
class ChangeTest:
    """It counts misses below and above the interval, in the signed scores that `names` picks."""

    names: tuple[str, ...]
    level: float
    even_odds: float = EVEN_ODDS

    def weigh(self, batches: Sequence[Batch]) -> Weighed:
        return Weighed(batches, self._kept([self._tested(batch) for batch in batches]))

    def weigh_parts(self, whole: Weighed) -> dict[int, Weighed]:
        """A part follows a change in all rows, and one of its own."""
        parts = sorted({part for batch in whole.batches for part in batch.parts})
        test = replace(self, even_odds=self.even_odds + 2 * np.log(max(len(parts), 1)))
        weighed = {}
        for part in parts:
            if at := [at for at, batch in enumerate(whole.batches) if part in batch.parts and whole.kept[at]]:
                own = test.weigh([whole.batches[each].parts[part] for each in at])
                weighed[part] = replace(own, kept=np.minimum(own.kept, whole.kept[at]))
        return weighed

    def shortened(self, batches: Sequence[Batch]) -> tuple[Batch, ...]:
        """At most `MOST_BATCHES`. The neighbours that differ least become one, so changes stay visible."""
        if len(batches) <= MOST_BATCHES:
            return tuple(batches)
        at = int(np.argmin([self._evidence(first, [second]) for first, second in pairwise(batches[:-1])]))
        return (*batches[:at], _joined(batches[at], batches[at + 1]), *batches[at + 2 :])

    def _kept(self, batches: list[Batch]) -> Floats:
        kept = np.ones(len(batches))
        if len(batches) == 1:
            return kept
        pasts = list(accumulate(batches[:-1], _joined))
        _, start = max((self._evidence(past, batches[at:]), at) for at, past in enumerate(pasts, 1))
        chance = self._chance(pasts[start - 1], batches[start:])
        if chance > 0.5:
            kept[start:] = self._kept(batches[start:])  # There may have been a further change since.
        counted = kept * [batch.worth for batch in batches]
        earlier, later = counted[:start].sum(), counted[start:].sum()
        # This leaves the earlier batches their usual weight, times the chance that nothing has changed.
        kept[:start] = (1 - chance) * later / (later + chance * earlier) if chance < CERTAIN else 0.0
        return kept

    def _chance(self, past: Batch, recent: list[Batch]) -> float:
        """Of a lasting change. It is high only if the other batches confirm what any brief one shows."""
        chance = float(expit((self._evidence(past, recent) - self.even_odds) / 2))
        others = (recent[:at] + recent[at + 1 :] for at, batch in enumerate(recent) if batch.brief)
        if chance > BRIEF_CHANCE and any(self._evidence(past, some) < CONFIRMING for some in others):
            return BRIEF_CHANCE
        return chance

    def _evidence(self, past: Batch, recent: Sequence[Batch]) -> float:
        """That the recent batches all differ from the past in one way. Chi-squared if they do not."""
        references = {name: past.scores[name].scores() for name in self.names if name in past.scores}
        found = [(batch.worth, misses) for batch in recent if (misses := self._misses(batch, references))]
        if not found:
            return 0.0
        total = sum(worth for worth, _ in found)
        scaled = [misses.scaled(worth) for worth, misses in found]
        together = sum(scaled[1:], scaled[0])
        # One wild batch among usual ones is no lasting change.
        among = sum(Misses(misses.found, together.found).distance(worth) for worth, misses in found)
        excess = max(among - together.degrees * (len(found) - 1), 0)
        return together.distance(1 / (1 / total + 1 / past.worth)) - excess

    def _misses(self, batch: Batch, references: dict[str, Floats]) -> Misses | None:
        level = min(self.level, HIGHEST_TESTED_LEVEL)
        each = [
            Misses.each([batch.scores[name].scores()], reference, level, signed=True)[0]
            for name, reference in references.items()
            if name in batch.scores
        ]
        return sum(each[1:], each[0]) if each else None

    def _tested(self, batch: Batch) -> Batch:
        return replace(batch, scores={n: batch.scores[n] for n in self.names if n in batch.scores}, parts={})


def _joined(first: Batch, second: Batch) -> Batch:
    scores, parts = first.scores | second.scores, first.parts | second.parts
    for name in first.scores.keys() & second.scores.keys():
        scores[name] = Sketch.of(_mixture([(each.worth, each.scores[name]) for each in (first, second)]))
    for part in first.parts.keys() & second.parts.keys():
        parts[part] = _joined(first.parts[part], second.parts[part])
    return Batch(first.worth + second.worth, scores, parts)


def _mixture(weighted: Sequence[tuple[float, Sketch]], fewest: int = 1) -> Floats:
    total, scores = weighted[0][0], weighted[0][1].scores()
    for weight, sketch in weighted[1:]:
        total += weight
        scores = mix(scores, sketch.scores(), weight / total, min(len(scores) + sketch.rows, MOST_SCORES))
    rows = 1 / sum((weight / total) ** 2 / sketch.rows for weight, sketch in weighted)
    count = min(max(round(rows), fewest), MOST_SCORES)
    places = np.arange(1, count + 1) * (len(scores) + 1) / (count + 1) - 1
    return np.interp(places, np.arange(len(scores)), scores)
