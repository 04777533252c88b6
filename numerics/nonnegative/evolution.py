"""The deterministic curves that simulations are set against, by quadrature from their definitions."""

from collections.abc import Callable
from math import erfc, exp, pi, sqrt

from scipy.integrate import quad
from scipy.optimize import brentq


def evolved(theta: float, epsilon: float, steps: int) -> tuple[float, float]:
    """The value x'Yx and the squared overlap of message passing on θvv' + GOE, as n → ∞.

    The field after a step is τ·V + Z, where V is 1/√ε with probability ε and otherwise 0, and Z is standard
    normal (Montanari and Richard, 2016). No `steps` means the stable fixed point of τ ← θ·overlap(τ).
    """
    # A share this small is ε = 0 to rounding, even at the threshold.
    prior = _Prior(epsilon or 1e-80)
    if not steps:
        tau = theta and theta * brentq(lambda F: prior.overlap(theta * F) / F - 1, 1e-60, 1.1, xtol=1e-15)
        correlation = 1.0
    else:
        tau = theta * sqrt(epsilon)
        correlation = prior.mean(lambda V: _positive_mean(tau * V, 1)) / prior.norm(tau)
        for _ in range(steps - 1):
            before, tau = tau, theta * prior.overlap(tau)
            correlation = prior.correlation(before, tau, correlation)
    overlap = prior.overlap(tau) ** 2
    onsager = prior.mean(lambda V: _cdf(tau * V)) / prior.norm(tau)
    return theta * overlap + 2 * onsager * correlation, overlap


def semicircle_top(delta: float) -> float:
    """The mean of the top share δ of the semicircle law."""

    def integral(depth: float, power: int) -> float:
        """Of x^power from 2 − depth to the edge; x = 2 − depth·u² removes the root there."""

        def integrand(u: float) -> float:
            return (2 - depth * u * u) ** power * u * u * sqrt(4 - depth * u * u)

        return depth**1.5 / pi * quad(integrand, 0, 1, epsabs=1e-14)[0]

    if delta > 0.5:
        return (1 - delta) / delta * semicircle_top(1 - delta) if delta < 1 else 0.0
    unit = delta ** (2 / 3)
    depth = unit * brentq(lambda d: integral(unit * d, 0) / delta - 1, 2, 4, xtol=1e-15)
    return integral(depth, 1) / integral(depth, 0)


class _Prior:
    """Averages over V and Z of the normalised iterate (τV + Z)₊/norm(τ)."""

    def __init__(self, epsilon: float) -> None:
        self.epsilon = epsilon

    def mean(self, f: Callable[[float], float]) -> float:
        return self.epsilon * f(self.epsilon**-0.5) + (1 - self.epsilon) * f(0)

    def norm(self, tau: float) -> float:
        return sqrt(self.mean(lambda V: _positive_product(tau * V, tau * V, 1)))

    def overlap(self, tau: float) -> float:
        return self.mean(lambda V: V * _positive_mean(tau * V, 1)) / self.norm(tau)

    def correlation(self, tau: float, other: float, noise_correlation: float) -> float:
        product = self.mean(lambda V: _positive_product(tau * V, other * V, noise_correlation))
        return min(1.0, product / (self.norm(tau) * self.norm(other)))


def _cdf(z: float) -> float:
    return erfc(-z / sqrt(2)) / 2


def _density(z: float) -> float:
    return exp(-z * z / 2) / sqrt(2 * pi)


def _positive_mean(mean: float, sd: float) -> float:
    """E(mean + sd·Z)₊."""
    return mean * _cdf(mean / sd) + sd * _density(mean / sd) if sd else max(mean, 0)


def _positive_product(a: float, b: float, c: float) -> float:
    """E(a + Z)₊(b + Z′)₊ for standard normals of correlation c."""

    def given(z: float) -> float:
        return (a + z) * _positive_mean(b + c * z, sqrt(1 - c * c)) * _density(z)

    return quad(given, max(-a, -10), 10, epsabs=0, epsrel=1e-12)[0]
