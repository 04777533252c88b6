"""Results as the Python API returns them: they show in a notebook, and they plot."""

from typing import TYPE_CHECKING

from asymptotica.checks import result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(result.Result):
    """The outcome of checking one claim. Each key of the JSON output is an attribute."""

    def plot(self) -> "Figure":
        """The plot that a report shows for this claim, as a matplotlib figure."""
        from asymptotica.reports.notebook import result_figure

        return result_figure(self)

    def _repr_html_(self) -> str:
        from asymptotica.reports.html import notebook_card

        return notebook_card(self)


class Results(list[Result]):
    """The results of a file, in its order."""

    def _repr_html_(self) -> str:
        from asymptotica.reports.html import notebook_table

        return notebook_table(self)
