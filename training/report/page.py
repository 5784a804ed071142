"""Fill a template and write it. Users' text reaches a page only here, where all of it is escaped."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from giveortake.errors import Notice, for_caller
from giveortake.formats.atomic import atomic
from giveortake.models.bundle.file import Bundle
from giveortake.models.evaluation.results import Evaluation, Figures
from giveortake.models.evaluation.verdict import (
    bias_per_row,
    held_out_finding,
    looks_short,
    percent,
    rounded,
    too_few_to_tell,
    verdict,
)

# The coverage that the left end of a gauge stands for, as a distance below the level.
GAUGE_REACH = 0.3


@dataclass(frozen=True)
class Finding:
    """Something to read before the charts. `anchor` is the id of the row or section that shows it."""

    title: str
    text: str
    anchor: str


@dataclass(frozen=True)
class Overall:
    """What a report says of all its rows. `figures` is None if nothing could be tested."""

    level: float
    figures: Figures | None
    design_effect: float
    notices: Sequence[Notice]
    source: Path | None  # the file that the rows came from
    evaluation: Evaluation | None = None  # None after training

    @classmethod
    def evaluated(cls, result: Evaluation, source: Path | None) -> "Overall":
        return cls(result.level, result, result.design_effect, result.warnings, source, result)

    @property
    def finding(self) -> str:
        if self.evaluation:
            return self.evaluation.finding
        return held_out_finding(self.level, self.figures) if self.figures else ""

    @property
    def tone(self) -> str:
        """The colour of the verdict: "good", "unsure" or "bad"."""
        if self.evaluation and self.evaluation.lost:
            return "bad"
        if self.figures is None or any(notice.code == "rows_seen" for notice in self.notices):
            return "unsure"
        in_doubt = looks_short(self.level, self.figures) or too_few_to_tell(self.level, self.figures)
        return "unsure" if in_doubt else "good"


def write_page(path: Path, bundle: Bundle, overall: Overall, **context: Any) -> None:
    """The template is named after the bundle's kind."""

    def gauge(coverage: float) -> str:
        """Where a coverage lies on a gauge, as a CSS length."""
        left = max(overall.level - GAUGE_REACH, 0)
        return f"{max(coverage - left, 0) / (1 - left):.1%}"

    environment = Environment(
        loader=PackageLoader("giveortake.training.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        for_caller=for_caller,
        rounded=rounded,
        percent=percent,
        gauge=gauge,
        breakable=lambda name: Markup("_<wbr>").join(name.split("_")),
        share="{:.1%}".format,
        whole_share=whole_share,
        signed_share=signed_share,
        bias_per_row=bias_per_row,
        thousands="{:,}".format,
        of=lambda value, most: f"{value / most if most else 0:.1%}",
    )
    page = environment.get_template(f"{bundle.kind}.html").render(
        context,
        overall=overall,
        level=overall.level,
        figures=overall.figures,
        evaluation=overall.evaluation,
        verdict=verdict(overall.level, overall.figures) if overall.figures else None,
        today=datetime.date.today(),
        bundle=bundle,
        about=bundle.model.describe(),
        target=bundle.model.target,
    )
    with atomic(path) as file:
        file.write(page.encode(errors="replace"))


def whole_share(share: float) -> str:
    """The size of a share, without its sign."""
    return "under 1%" if 0 < abs(share) < 0.005 else f"{abs(share):,.0%}"


def signed_share(share: float | None) -> str:
    if share is None:
        return ""
    return "0%" if abs(share) < 0.005 else f"{share:+,.0%}"
