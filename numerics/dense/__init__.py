"""Linear algebra on batches of dense matrices. A matrix that has no answer gives NaN, never an error."""
