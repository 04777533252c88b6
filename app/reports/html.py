"""HTML that needs nothing from outside: MathML with its font, and plots as embedded SVG."""

import base64
import html
import io
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path

import jinja2
from markupsafe import Markup
from math_core import LatexToMathML

from asymptotica.checks.result import Result
from asymptotica.reports.charts import Chart, svg
from asymptotica.reports.contents import Report, card
from asymptotica.reports.templating import set_alone, template

_CONVERTER = LatexToMathML(continue_on_error=True)
_FONT = "ziamath/fonts/STIXTwoMath-Regular.ttf"


def html_report(report: Report, _: Path) -> str:
    body = _template("body.html").render(report=report)
    return _template("page.html").render(report=report, body=Markup(body), font=Markup(_font_for(body)))


def notebook_card(result: Result) -> str:
    return _template("notebook.html").render(card=card(result), results=[])


def notebook_table(results: Sequence[Result]) -> str:
    return _template("notebook.html").render(card=None, results=results)


@cache
def _template(name: str) -> jinja2.Template:
    return template(name, html.escape, math=_math, image=_image)


def _math(latex: str, large: bool = True) -> str:
    return _CONVERTER.convert_with_local_state(set_alone(latex, large), displaystyle=False)


def _image(chart: Chart) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg(chart)).decode()}"


def _font_for(body: str) -> str:
    """STIX Two Math, cut down to the characters in use. Few systems have a font that stretches brackets."""
    from fontTools import subset, ttLib

    used = set(html.unescape("".join(re.findall(r"<math.*?</math>", body)))) | set("√ℎ")
    italics = (chr(code) for code in (*range(0x1D434, 0x1D468), *range(0x1D6E2, 0x1D71C)))
    plain = set(unicodedata.normalize("NFKC", "".join(used)))
    used |= {letter for letter in italics if unicodedata.normalize("NFKC", letter) in plain}
    font = ttLib.TTFont(str(metadata.distribution("ziamath").locate_file(_FONT)), recalcTimestamp=False)
    cutter = subset.Subsetter(subset.Options(layout_features=["ssty"], hinting=False, name_IDs=["*"]))
    cutter.populate(text="".join(used))
    cutter.subset(font)
    font.flavor, stream = "woff", io.BytesIO()
    font.save(stream)
    return base64.b64encode(stream.getvalue()).decode()
