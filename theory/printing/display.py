"""A derived statement as LaTeX to paste into a display, with a long series broken over several lines."""

from asymptotica.language import to_text
from asymptotica.language.latex.printer import to_latex
from asymptotica.language.printing import PRODUCT
from asymptotica.language.syntax import Syntax
from asymptotica.language.tree import Expr, is_call

_RELATIONS = {"=": "=", "->": r"\to", "~": r"\sim"}
_LINE = 90  # characters of plain text that fit on a line once they are set


def display(written: Syntax) -> str:
    left, right = written.sides
    relation = _RELATIONS[written.relations[0]]
    lines = _lines(right, len(to_text(left)))
    where = rf" \qquad \text{{for }} {', '.join(map(to_latex, written.where))}" if written.where else ""
    where = (rf" \pm {to_latex(written.tolerance)}" if written.tolerance else "") + where
    if len(lines) == 1:
        return f"{to_latex(left)} {relation} {lines[0]}{where}"
    body = " \\\\\n  &\\quad ".join(lines)
    return f"\\begin{{aligned}}\n{to_latex(left)} &{relation} {body}{where}\n\\end{{aligned}}"


def _lines(total: Expr, used: int) -> list[str]:
    if not is_call(total, "add"):
        return [to_latex(total)]
    first, *others = total.children
    lines, used = [to_latex(first)], used + len(to_text(first))
    for term in others:
        sign, size = ("-", term.children[0]) if is_call(term, "neg") else ("+", term)
        width = len(to_text(size)) + 3
        if used + width > _LINE and not is_call(term, "O", "o"):
            lines, used = [*lines, ""], 0
        lines[-1] = f"{lines[-1]} {sign} {to_latex(size, PRODUCT)}".lstrip()
        used += width
    return lines
