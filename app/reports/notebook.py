"""A result's plot as a figure that shows itself in a notebook."""

import io

from matplotlib.figure import Figure

from asymptotica.checks.result import Result
from asymptotica.reports.charts import draw
from asymptotica.reports.plots import result_chart


class NotebookFigure(Figure):
    """Jupyter shows a plain figure only once pyplot has been loaded."""

    def _repr_png_(self) -> bytes:
        stream = io.BytesIO()
        self.savefig(stream, format="png", dpi=130)
        return stream.getvalue()


def result_figure(result: Result) -> Figure:
    chart = result_chart(result)
    if chart is None:
        raise ValueError(f"there is nothing to plot: this {result.verdict} claim has no measured deviations")
    return draw(chart, NotebookFigure())
