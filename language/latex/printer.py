"""Set a written claim as LaTeX."""

import re

from asymptotica.language.printing import AND, ATOM, OR, POWER, PRODUCT, SUM, binding
from asymptotica.language.syntax import GREEK, Syntax
from asymptotica.language.tree import COMPARISONS, Apply, Expr, Name, Number, is_call
from asymptotica.language.vocabulary import VOCABULARY

_RELATIONS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne", "~": r"\sim", "->": r"\to", "in": r"\in"}
_COMPARISONS = {op: _RELATIONS.get(symbol, symbol) for symbol, op in COMPARISONS.items()}
_AVERAGES = {
    "E": r"\mathbb{E}",
    "P": r"\mathbb{P}",
    "Var": r"\operatorname{Var}",
    "Cov": r"\operatorname{Cov}",
}


def claim_latex(syntax: Syntax) -> str:
    items = [
        f"{name_latex(d.name)} {_RELATIONS.get(d.relation, '=')} {to_latex(d.value)}"
        for d in syntax.definitions
    ]
    statement = to_latex(syntax.sides[0])
    for relation, side in zip(syntax.relations, syntax.sides[1:], strict=True):
        statement += f" {_RELATIONS.get(relation, relation)} {to_latex(side)}"
    if syntax.tolerance is not None:
        statement += rf" \pm {to_latex(syntax.tolerance)}"
    text = r";\quad ".join([*items, statement])
    if syntax.approach:
        target = r"\infty" if syntax.approach.target == "oo" else "0"
        text += rf" \quad\text{{as }} {name_latex(syntax.approach.variable)} \to {target}"
    if syntax.where:
        text += rf" \quad\text{{where }} {_listed(syntax.where)}"
    if syntax.at:
        values = (
            _listed(p.values) if len(p.values) == 1 else rf"\{{{_listed(p.values)}\}}" for p in syntax.at
        )
        pins = (f"{name_latex(pin.name)} = {value}" for pin, value in zip(syntax.at, values, strict=True))
        text += rf" \quad\text{{at }} {', '.join(pins)}"
    return text


def name_latex(name: str) -> str:
    def word(part: str) -> str:
        plain = len(part) == 1 or part.isdigit()
        return part if plain else f"\\{part}" if part in GREEK.values() else rf"\mathrm{{{part}}}"

    head, _, subscript = name.partition("_")
    return word(head) + (f"_{{{name_latex(subscript)}}}" if subscript else "")


def to_latex(expr: Expr, least: int = OR) -> str:
    text = _bare(expr)
    holds = POWER if is_call(expr, "div") else binding(expr)
    return text if holds >= least else rf"\left({text}\right)"


def _listed(items: tuple[Expr, ...] | list[Expr]) -> str:
    return ", ".join(map(to_latex, items))


def _bare(expr: Expr) -> str:
    if isinstance(expr, Number):
        return re.sub(r"[eE]\+?(-?\d+)", r" \\cdot 10^{\1}", expr.digits or str(expr.value))
    if isinstance(expr, Name):
        return name_latex(expr.name)
    assert isinstance(expr, Apply)
    match expr.op, *expr.args:
        case "add", first, *others:
            signed = (
                f" - {to_latex(t.children[0], PRODUCT)}"
                if is_call(t, "neg")
                else f" + {to_latex(t, PRODUCT)}"
                for t in others
            )
            return to_latex(first, PRODUCT) + "".join(signed)
        case "neg", a:
            return f"-{to_latex(a, POWER)}"
        case "mul", a, b:
            right = to_latex(b, POWER)
            return to_latex(a, PRODUCT) + (r" \cdot " if re.match(r"[\d.]|\\frac", right) else " ") + right
        case "div", a, b:
            return rf"\frac{{{to_latex(a)}}}{{{to_latex(b)}}}"
        case "pow", a, b:
            return f"{{{to_latex(a, ATOM)}}}^{{{to_latex(b)}}}"
        case "transpose", a:
            return rf"{{{to_latex(a, ATOM)}}}^{{\top}}"
        case "index", array, *selectors:
            return f"{to_latex(array, ATOM)}[{_listed(selectors)}]"
        case "range", *ends:
            return ":".join(map(to_latex, ends)) or ":"
        case "list", *entries:
            return f"[{_listed(entries)}]"
        case "keyword", name, value:
            return f"{to_latex(name)} = {to_latex(value)}"
        case ("oo",):
            return r"\infty"
        case "and" | "or", a, b:
            return rf"{to_latex(a, binding(expr))} \text{{ {expr.op} }} {to_latex(b, AND)}"
        case op, a, b if op in _COMPARISONS:
            return f"{to_latex(a, SUM)} {_COMPARISONS[op]} {to_latex(b, SUM)}"
        case "sum" | "prod", term, index, first, last:
            limits = f"_{{{to_latex(index)} = {to_latex(first)}}}^{{{to_latex(last)}}}"
            return rf"\left(\{expr.op}{limits} {to_latex(term, PRODUCT)}\right)"
        case "cases", *parts:
            conditions = [*(rf"\text{{if }} {to_latex(event)}" for event in parts[1::2]), r"\text{otherwise}"]
            lines = (
                f"{to_latex(value)} & {when}" for value, when in zip(parts[::2], conditions, strict=False)
            )
            return r"\begin{cases} " + r" \\ ".join(lines) + r" \end{cases}"
        case op, *args if op in _AVERAGES:
            count = 2 if op == "Cov" else 1
            inside = r" \mid ".join(map(_listed, filter(None, (args[:count], args[count:]))))
            return rf"{_AVERAGES[op]}\left[{inside}\right]"
    declared = VOCABULARY.get(expr.op)
    if declared and declared.latex and len(expr.args) == len(declared.arguments):
        return re.sub(r"#(\d)", lambda slot: to_latex(expr.args[int(slot.group(1)) - 1]), declared.latex)
    head = expr.op if len(expr.op) == 1 else r"\operatorname{" + expr.op.replace("_", r"\_") + "}"
    return rf"{head}\left({_listed(expr.args)}\right)"
