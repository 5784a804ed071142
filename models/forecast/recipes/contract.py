"""The contract of a recipe: the part of a forecaster that learns, and moves the base forecast."""

from typing import ClassVar, Protocol

from giveortake.models.arrays import Floats, Ints
from giveortake.models.description import RecipeDescription
from giveortake.models.forecast.base.forecast import Outlook


class Recipe(Protocol):
    gives_means: ClassVar[bool]  # whether it moves the centre to the mean itself

    def correction(self, outlook: Outlook, windows: Floats, series: Ints) -> Floats:
        """(origins, steps), in expected errors. `series` are places in training, or -1 for a new series."""

    def lacks(self, series: Ints) -> Ints:
        """Which of these, by position, are left with the base forecast."""

    def describe(self) -> RecipeDescription: ...
