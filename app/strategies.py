"""Hypothesis strategies for symmetric, positive semidefinite and spiked matrices, for users' own tests."""

from asymptotica.checks.strategies import matrices, orthogonal, psd, spiked, symmetric, unit_vectors

__all__ = ["matrices", "orthogonal", "psd", "spiked", "symmetric", "unit_vectors"]
