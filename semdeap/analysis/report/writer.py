"""Writing a report: one self-contained HTML page, with its tables as CSV and LaTeX and its figures as PDF.

All text passes through `ReportWriter`, which escapes it for each output format.
"""

import base64
import contextlib
import hashlib
import io
import os
import re
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Literal

import pandas as pd
from matplotlib.figure import Figure

from semdeap.analysis.report.latex import format_latex_document, format_latex_table
from semdeap.analysis.report.text_table import TextTable
from semdeap.errors import InputError
from semdeap.files import escape_csv_formula, open_atomic

INDEX_FILE = "index.html"

_STYLE_SHEET = Path(__file__).with_name("page.css")
_MAX_EXPANDED_ROWS = 45  # a longer HTML table is partly collapsed
_PREVIEW_ROWS = 15  # of such a table, above the collapsed part
_MAX_COLLAPSED_ROWS = 1000  # further rows are only in the table's files
_MAX_ARTICLE_ROWS = 150  # a longer table is left out of the LaTeX article
_DIGEST_LENGTH = 16  # hexadecimal digits

# The start of a sweep report's page, and its links to the other files. Pages of early versions have no digests.
_REPORT_START = re.compile(
    r'<!doctype html>\s+<html lang="en"><head><meta charset="utf-8"><title>[^<]*</title><style>[^<]*</style></head>'
    r'<body><h1>[^<]*</h1>\s+<nav><a href="#s0">Results</a>'
)
_FILE_LINK = re.compile(r'<a href="([\w-]+\.(?:csv|tex|pdf))"(?: data-digest="(\w+)")?>')

type ParagraphClass = Literal["", "answer", "warning", "label", "formula"]  # defined in the style sheet


def _compute_digest(content: bytes) -> str:
    """Return the digest of `content` by which a later report detects that a user has edited a file."""
    return hashlib.sha256(content).hexdigest()[:_DIGEST_LENGTH]


def list_previous_report_files(directory: Path) -> list[Path]:
    """Return the page of an earlier sweep report in `directory`, and then the unmodified files that it links to.

    Raises:
        InputError: If `directory` has an `INDEX_FILE` that is not a sweep report's.
    """
    index_path = directory / INDEX_FILE
    if not index_path.exists():
        return []
    page = index_path.read_bytes().decode("utf-8", "replace") if index_path.is_file() else ""
    if not _REPORT_START.match(page):
        raise InputError(
            f"{index_path} is not an earlier report, so it will not be replaced; choose another directory with -o"
        )
    paths = [index_path]
    for file_name, digest in _FILE_LINK.findall(page):
        path = directory / file_name
        if path.is_file() and digest in ("", _compute_digest(path.read_bytes())):
            paths.append(path)
    return paths


def _check_writable(directory: Path) -> None:
    """Raise an `InputError` unless `directory` is writable or can be created."""
    existing_path = next(path for path in (directory, *directory.resolve().parents) if path.exists())
    if not (existing_path.is_dir() and os.access(existing_path, os.W_OK)):
        raise InputError(f"{directory} cannot be written: {existing_path} is a file, or read-only")


def _format_csv(frame: pd.DataFrame) -> str:
    """Return `frame` as CSV without its index, with the text that a spreadsheet would evaluate escaped."""
    escaped = frame.copy().set_axis([escape_csv_formula(str(column)) for column in frame.columns], axis=1)
    for index, (_, values) in enumerate(frame.items()):
        if not pd.api.types.is_numeric_dtype(values):
            escaped.isetitem(
                index, [escape_csv_formula(value) if isinstance(value, str) else value for value in values]
            )
    return escaped.to_csv(index=False, lineterminator="\n")


def _render_figure(figure: Figure, file_format: str, date_key: str) -> bytes:
    """Return `figure` in `file_format`, without the metadata entry `date_key`, so that reports are reproducible."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_format, metadata={date_key: None})
    return buffer.getvalue()


class ReportWriter:
    """Builds a report in memory. No file is changed until `write` is called.

    The `name` of a table or figure is the stem of its files' names.

    Attributes:
        directory: Where the report is written.
        title: The heading of the page.
    """

    def __init__(self, directory: Path, title: str) -> None:
        _check_writable(directory)
        self.directory = directory
        self.title = title
        self._html_elements: list[str] = []
        self._section_titles: list[str] = []
        self._files: dict[str, bytes] = {}
        self._article_paragraphs: list[str] = []
        self._article_captions: dict[str, str] = {}  # by file name

    def add_section(self, title: str) -> None:
        """Start a section, and add its `title` to the table of contents."""
        self._html_elements.append(f'<h2 id="s{len(self._section_titles)}">{escape(title)}</h2>')
        self._section_titles.append(title)

    def add_paragraph(self, text: str, css_class: ParagraphClass = "") -> None:
        """Add the plain `text` to the page. An answer or a warning also goes into the LaTeX article."""
        self._html_elements.append(f'<p class="{css_class}">{escape(text)}</p>')
        if css_class in ("answer", "warning"):
            self._article_paragraphs.append(text)

    @contextlib.contextmanager
    def collapse(self, label: str) -> Iterator[None]:
        """Put what is added inside the `with` block into a collapsed element, which shows only `label`."""
        self._html_elements.append(f"<details><summary>{escape(label)}</summary>")
        yield
        self._html_elements.append("</details>")

    def _add_files(self, name: str, caption: str, contents: dict[str, bytes]) -> None:
        """Add a file for each extension in `contents`, and a line with `caption` that links to them."""
        links = []
        for extension, content in contents.items():
            file_name = f"{name}.{extension}"
            self._files[file_name] = content
            links.append(f'<a href="{file_name}" data-digest="{_compute_digest(content)}">{extension.upper()}</a>')
        self._html_elements.append(f'<p class="caption">{escape(caption)} {" ".join(links)}</p>')

    def add_table_files(
        self, name: str, frame: pd.DataFrame, caption: str, latex_frame: pd.DataFrame | None = None
    ) -> None:
        """Add `frame` as CSV and LaTeX files, linked from `caption`. A `latex_frame` replaces it in the LaTeX file."""
        if latex_frame is None:
            latex_frame = frame
        latex = format_latex_table(TextTable.from_frame(latex_frame))
        self._add_files(name, caption, {"csv": _format_csv(frame).encode(), "tex": latex.encode()})
        if len(latex_frame) <= _MAX_ARTICLE_ROWS:
            self._article_captions[f"{name}.tex"] = caption

    def add_html_table(self, frame: pd.DataFrame, max_expanded_rows: int = _MAX_EXPANDED_ROWS) -> None:
        """Show `frame` on the page. If it has over `max_expanded_rows` rows, all but the first few are collapsed."""
        if len(frame) <= max_expanded_rows:
            self._html_elements.append(TextTable.from_frame(frame).to_html())
            return
        self._html_elements.append(TextTable.from_frame(frame.head(_PREVIEW_ROWS)).to_html())
        collapsed_rows = frame.iloc[_PREVIEW_ROWS:].head(_MAX_COLLAPSED_ROWS)
        with self.collapse(f"The next {len(collapsed_rows):,} rows"):
            self._html_elements.append(TextTable.from_frame(collapsed_rows).to_html())

    def add_table(
        self, name: str, frame: pd.DataFrame, caption: str, display_frame: pd.DataFrame | None = None
    ) -> None:
        """Add `frame` to the page and as files, unless it is empty. A `display_frame` replaces it except in the CSV."""
        if frame.empty:
            return
        if display_frame is None:
            display_frame = frame
        self.add_table_files(name, frame, caption, display_frame)
        self.add_html_table(display_frame)

    def add_figure(self, name: str, figure: Figure, caption: str) -> None:
        """Embed `figure` in the page as SVG, and add it as a PDF file."""
        self._add_files(name, caption, {"pdf": _render_figure(figure, "pdf", "CreationDate")})
        self._article_captions[f"{name}.pdf"] = caption
        svg_base64 = base64.b64encode(_render_figure(figure, "svg", "Date")).decode()
        self._html_elements.append(f'<img alt="{escape(caption)}" src="data:image/svg+xml;base64,{svg_base64}">')

    def add_latex_article(self) -> None:
        """Add a LaTeX document with the answers, warnings, tables and figures that have been added so far."""
        source = format_latex_document(self.title, self._article_paragraphs, self._article_captions)
        self._add_files("article", "The tables and figures above, as one document.", {"tex": source.encode()})

    def _format_page(self) -> str:
        """Return the complete HTML page."""
        title = escape(self.title)
        head = f'<meta charset="utf-8"><title>{title}</title><style>{_STYLE_SHEET.read_text("utf-8")}</style>'
        links = [f'<a href="#s{index}">{escape(section)}</a>' for index, section in enumerate(self._section_titles)]
        body = "\n".join([f"<h1>{title}</h1>", f"<nav>{' '.join(links)}</nav>", *self._html_elements])
        return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>{body}</body></html>\n'

    def write(self, previous_files: Sequence[Path] = ()) -> Path:
        """Delete `previous_files`, from `list_previous_report_files`, write the report, and return its page's path.

        Raises:
            InputError: If the report would overwrite any other file. Nothing is then changed.
        """
        contents = {INDEX_FILE: self._format_page().encode()} | self._files
        files = {self.directory / file_name: content for file_name, content in contents.items()}
        for path in files:
            if os.path.lexists(path) and path not in previous_files:
                raise InputError(
                    f"{path} was not written by an earlier report or has been edited, so it will not be replaced; "
                    "move it, or use -o"
                )
        self.directory.mkdir(parents=True, exist_ok=True)
        # The page is deleted last and written first, so that after an interruption it still lists every report file.
        for path in reversed(previous_files):
            path.unlink(missing_ok=True)
        for path, content in files.items():
            with open_atomic(path) as file:
                file.write(content)
        return self.directory / INDEX_FILE
