"""Exact moments and laws of polynomials and simple functions in random arrays, with symbolic sizes."""
