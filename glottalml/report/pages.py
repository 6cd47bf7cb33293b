"""Filling the HTML templates. Every value is escaped, so users' text stays text."""

import base64
from typing import Any

import jinja2

from glottalml import __version__
from glottalml.report import findings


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
        number=findings.number, with_interval=findings.with_interval, data_uri=data_uri
    )
    return environment.get_template(template).render(
        version=__version__, findings=findings, **values
    )
