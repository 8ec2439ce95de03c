"""Fills the HTML templates. Everything is escaped unless it is marked here as markup."""

import base64
import functools
import hashlib
import io
import json
from importlib import resources
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup
from matplotlib.axes import Axes

from irt import __version__
from irt.arrays import Array
from irt.data import cells_of
from irt.items.audit.item_view import counted_once
from irt.present import pixels
from irt.present.study import Study
from irt.text.phrases import count, listing, percent, shortened


def fill(template: str, styles: list[str], scripts: list[str], **context: Any) -> str:
    script = "\n".join(_asset(f"scripts/{name}.js") for name in scripts)
    # The policy lets only this script run, and lets the page fetch nothing.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    style = "\n".join(_asset(f"styles/{name}.css") for name in styles)
    return (
        _environment()
        .get_template(template)
        .render(
            style=Markup(style),
            script=Markup(script),
            digest=digest,
            version=__version__,
            **context,
        )
    )


def part(template: str, **context: Any) -> Markup:
    return Markup(_environment().get_template(template).render(**context))


def picture_address(study: Study, height: int, width: int) -> str:
    """The sorted matrix as a PNG in a data address."""
    matrix = study.matrix
    _, subjects, items = pixels.arranged(matrix, study.ranking.frame)
    return image_address(
        pixels.image(cells_of(matrix), matrix.benchmark.scale, subjects, items, height, width)
    )


def image_address(image: Array, **colouring: Any) -> str:
    from matplotlib.image import imsave

    imsave(buffer := io.BytesIO(), image, format="png", metadata={"Software": "irt"}, **colouring)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def figure_address(ax: Axes) -> str:
    ax.figure.figure.savefig(buffer := io.BytesIO(), format="png", metadata={"Software": "irt"})
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def _asset(name: str) -> str:
    return resources.files("irt.present").joinpath("web", name).read_text(encoding="utf-8")


def _embedded(content: object) -> Markup:
    """JSON that cannot close its script element, and that leaves other text searchable."""
    text = json.dumps(content, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return Markup(text.replace("<", "\\u003c"))


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("irt.present", "web/templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": percent,
        "css_percent": "{:.1%}".format,
        "number": "{:,}".format,
        "fixed": "{:.1f}".format,
        "counted": count,
        "counted_once": counted_once,
        "listing": listing,
        "shortened": shortened,
        "embedded": _embedded,
        "component": lambda text: quote(text, safe=""),
    }
    return environment
