"""Filling the HTML templates. Every value is escaped, so users' text stays text."""

import base64
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import jinja2

from glottalml import __version__
from glottalml.report import findings
from glottalml.report.regression_findings import amount, amount_with_interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def render_page(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("glottalml.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=findings.number,
        with_interval=findings.with_interval,
        data_uri=data_uri,
        amount=amount,
        amount_with_interval=amount_with_interval,
    )
    environment.globals.update(version=__version__, findings=findings)
    return environment.get_template(template).render(**values)


def figure_uris(drawn: Mapping[str, "Figure"], synthetic: bool) -> dict[str, str]:
    from glottalml.report.style import figure_bytes

    return {
        name: data_uri(figure_bytes(figure, "svg", synthetic), "image/svg+xml")
        for name, figure in drawn.items()
    }
