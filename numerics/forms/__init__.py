"""Forms on the sphere: their matrix representations and their pseudo-expectations."""

from asymptotica.numerics.forms.form import Form
from asymptotica.numerics.forms.programs import (
    Relaxation,
    Representation,
    best_pseudo_expectation,
    best_representation,
)
from asymptotica.numerics.forms.pseudo import PseudoExpectation

__all__ = [
    "Form",
    "PseudoExpectation",
    "Relaxation",
    "Representation",
    "best_pseudo_expectation",
    "best_representation",
]
