"""Exact algebra: signs and identities on a region, sums, and polynomials in matrices."""
