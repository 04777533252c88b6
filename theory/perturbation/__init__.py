"""Series of a simple eigenvalue and its vector in a small parameter, sample by sample and on average."""
