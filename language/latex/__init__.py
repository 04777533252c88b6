"""LaTeX, in and out."""
