"""What the report and the page both show: sections of text, tables and figures."""

import base64
import functools
import io
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

import fastroc
from fastroc._app.export import to_bytes

from .interactive import Chart
from .labels import field_label, in_words

MOST_ROWS = 100
SCREEN_DPI = 150
_MEDIA_TYPES = {
    "csv": "text/csv",
    "png": "image/png",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "html": "text/html",
}
# Journals refuse outlines and Type 3 fonts.
_AS_TEXT: Any = {"svg.fonttype": "none", "pdf.fonttype": 42}
# Matplotlib's font and text caches are shared between figures.
_DRAWING = threading.Lock()


@dataclass(frozen=True)
class Grid:
    """A table of text, cut to `MOST_ROWS` of `n_rows`. Its download is the whole `result`."""

    caption: str
    columns: dict[str, Sequence[str]]
    result: Any = None
    n_rows: int = 0
    formats = ("csv",)

    @property
    def filled(self) -> dict[str, Sequence[str]]:
        return {heading: cells for heading, cells in self.columns.items() if any(cells)}

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.filled.values(), strict=True))

    def to_bytes(self, _: str) -> bytes:
        return to_bytes(self.result, "csv")


@dataclass(frozen=True)
class Picture:
    """The arguments of `fastroc.plot`, drawn when a format is asked for."""

    caption: str
    results: Any
    kind: Any
    options: dict[str, Any] = field(default_factory=dict)
    formats = ("png", "svg", "pdf")

    def to_bytes(self, extension: str, dpi: int = 300) -> bytes:
        with _DRAWING, matplotlib.rc_context(_AS_TEXT):
            figure, file = Figure(figsize=(5.4, 4.8), layout="constrained"), io.BytesIO()
            fastroc.plot(self.results, self.kind, ax=figure.add_subplot(), **self.options)
            figure.savefig(file, format=extension, dpi=dpi)
        return file.getvalue()


@dataclass(frozen=True)
class Document:
    """A finished HTML file, offered for download."""

    caption: str
    html: str
    formats = ("html",)

    def to_bytes(self, _: str) -> bytes:
        return self.html.encode()


Part = Grid | Picture | Document


@dataclass(frozen=True)
class Section:
    """`lead` is the finding, as a paper would give it. `methods` are the results' own."""

    title: str
    text: Sequence[str] = ()
    grids: Sequence[Grid] = ()
    pictures: Sequence[Picture] = ()
    methods: Sequence[str] = ()
    document: Document | None = None
    error: str = ""
    lead: str = ""
    charts: Sequence[Chart] = ()


def attempt(title: str, build: Callable[[], Section]) -> Section:
    """One marker's failure must not cost the reader the others."""
    try:
        return build()
    except ValueError as error:
        return Section(title, error=in_words(error))


def media_type(extension: str) -> str:
    return _MEDIA_TYPES[extension]


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def _data_uri(part: Part) -> str:
    extension = part.formats[0]
    content = (
        part.to_bytes("png", SCREEN_DPI) if isinstance(part, Picture) else part.to_bytes(extension)
    )
    return f"data:{media_type(extension)};base64,{base64.b64encode(content).decode()}"


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader("fastroc._app", folder) for folder in ("templates", "static")]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"data_uri": _data_uri, "label": field_label}
    return environment
