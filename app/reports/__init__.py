"""Reports to attach to a review or a paper: one HTML file, LaTeX, or Markdown."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from asymptotica.checks.result import Result
from asymptotica.checks.settings import Settings
from asymptotica.output import replacing
from asymptotica.reports.contents import gather
from asymptotica.reports.html import html_report
from asymptotica.reports.markdown import markdown_report
from asymptotica.reports.tex import tex_report

_FORMATS = {".html": html_report, ".tex": tex_report, ".md": markdown_report}


def write_report(
    results: Sequence[Result], path: Path, settings: Settings, titles: Mapping[str, str]
) -> None:
    """The suffix of `path` picks the format. `titles` has the title of each talk or file that was read."""
    text = _FORMATS[path.suffix.lower()](gather(results, settings, titles), path)
    with replacing(path) as stream:
        stream.write(text.encode(errors="replace"))
