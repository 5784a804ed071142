"""The pooled recipe: networks and model trees, trained across series, predict the base forecast's error."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.description import RecipeDescription
from giveortake.models.forecast.base.forecast import FEW, Outlook
from giveortake.models.learners.networks import Networks
from giveortake.models.learners.trees import Trees

# Linear leaves and skips extrapolate, so each kind of member may predict this many expected errors at most.
REACH = 4.0


def mirrored(leads: Singles, context: Singles, signs: Singles | float) -> Singles:
    """(cells, inputs), with the series turned upside down where `signs` is -1."""
    inputs = np.concatenate([leads * signs, context], axis=-1, dtype=np.float32)
    return inputs.reshape(-1, inputs.shape[-1])


@stored("pooled_recipe")
@dataclass(frozen=True)
class Pooled:
    """With too little to learn from, there are no members, and the base forecast stands."""

    gives_means: ClassVar[bool] = False

    networks: Networks | None = None
    trees: Trees | None = None
    tree_share: float = 0.0
    trust: float = 0.0  # the share of the committee's correction that is applied

    def correction(self, outlook: Outlook, windows: Floats, series: Ints) -> Floats:
        if self.networks is None or self.trees is None or outlook.traits.sparse.all():
            return np.zeros(outlook.centre.shape)
        predicted: Floats = np.zeros(outlook.centre.size)
        for sign in (1.0, -1.0):
            inputs = mirrored(outlook.leads, outlook.context, sign)
            networks = np.clip(self.networks.predict(inputs).mean(axis=1), -REACH, REACH)
            trees = np.clip(self.trees.predict(inputs)[:, 0], -REACH, REACH)
            predicted += sign * (networks + self.tree_share * (trees - networks)) / 2
        return self.trust * predicted.reshape(outlook.centre.shape) * correction_share(outlook)

    def lacks(self, series: Ints) -> Ints:
        return np.zeros(0, np.int64)

    def describe(self) -> RecipeDescription:
        networks = 0 if self.networks is None else len(self.networks.weights)
        trees = 0 if self.trees is None else len(self.trees.roots)
        return {"recipe": "pooled", "networks": networks, "trees": trees, "trust": self.trust}


def correction_share(outlook: Outlook) -> Floats:
    """(origins, 1). A robust loss would pull intermittent demand to zero, so it keeps the base's mean."""
    return np.where(outlook.traits.count >= FEW, 1 - outlook.traits.intermittent, 0.0)
