"""Compare what a claim states with what the engines derive, one module for each kind of statement."""
