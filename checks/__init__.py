"""The judges: one for each kind of statement, and the verdict that weighs both routes."""
