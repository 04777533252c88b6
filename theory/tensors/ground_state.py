"""The maximum of a Gaussian form of degree k on the sphere, from the Kac–Rice count of its critical points.

At height E·√n the Hessian is a shifted GOE matrix, so the mean number of critical points is exp(n·Σ(E)) with

    Σ(E) = ½ + ½·log(k − 1) − E²/2 + ∫ log|x − E·√(k/(k − 1))| dσ(x),

where σ is the semicircle law. The maximum lies where Σ falls to zero.
"""

import mpmath
import sympy

THEOREM = (
    "the Kac–Rice count of the spherical k-spin model (Auffinger, Ben Arous and Černý), "
    "which is tight at the ground state (Subag)"
)
DIGITS = 30


def complexity(k: int, height: mpmath.mpf) -> mpmath.mpf:
    """Σ above the threshold 2·√((k − 1)/k). With z = g + 1/g and g ≤ 1, the integral is g²/2 − log g."""
    z = height * mpmath.sqrt(mpmath.mpf(k) / (k - 1))
    g = (z - mpmath.sqrt(z**2 - 4)) / 2
    return (1 + mpmath.log(k - 1) - height**2 + g**2) / 2 - mpmath.log(g)


def ground_state(k: int) -> sympy.Float:
    """The limit of max ⟨G, x^⊗k⟩/√n for G with iid standard normal entries, k ≥ 3."""
    with mpmath.workdps(DIGITS + 5):
        threshold = 2 * mpmath.sqrt(mpmath.mpf(k - 1) / k) * (1 + mpmath.mpf(10) ** -DIGITS)
        root = mpmath.findroot(lambda E: complexity(k, E), (threshold, k), solver="anderson")
        return sympy.Float(root, DIGITS)
