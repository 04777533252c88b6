"""Kronecker products and tensors of symbolic size: identities, Gaussian moments and spectral edges."""
