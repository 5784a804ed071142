"""Fill a template and write it. Users' text reaches a page only here, where all of it is escaped."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from giveortake.formats.atomic import atomic
from giveortake.models.bundle.file import Bundle
from giveortake.models.evaluation.results import Figures
from giveortake.models.evaluation.verdict import looks_short, percent, rounded, verdict

# The coverage that the left end of a gauge stands for, as a distance below the level.
GAUGE_REACH = 0.3


@dataclass(frozen=True)
class Finding:
    """Something to read before the charts. `anchor` names the section that shows it."""

    title: str
    text: str
    anchor: str


def write_page(path: Path, bundle: Bundle, result: dict[str, Any], **context: Any) -> None:
    """The template is named after the bundle's kind."""

    def gauge(coverage: float) -> str:
        """Where a coverage lies on a gauge, as a CSS length."""
        left = max(result["level"] - GAUGE_REACH, 0)
        return f"{max(coverage - left, 0) / (1 - left):.1%}"

    environment = Environment(
        loader=PackageLoader("giveortake.training.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        rounded=rounded,
        percent=percent,
        gauge=gauge,
        breakable=lambda name: Markup("_<wbr>").join(name.split("_")),
        share="{:.1%}".format,
        thousands="{:,}".format,
        of=lambda value, most: f"{value / most if most else 0:.1%}",
    )
    environment.globals.update(
        looks_short=lambda level, found: looks_short(level, msgspec.convert(found, Figures)),
        verdict=lambda level, found: verdict(level, msgspec.convert(found, Figures)),
    )
    context |= {
        "bundle": bundle,
        "about": bundle.model.describe(),
        "target": short(bundle.model.target),
    }
    page = environment.get_template(f"{bundle.kind}.html").render(
        context, result=result, level=result["level"]
    )
    with atomic(path) as file:
        file.write(page.encode(errors="replace"))


def short(text: str, limit: int = 48) -> str:
    """Names that differ often do so at their ends, so the middle is what goes."""
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"
