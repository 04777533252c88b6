"""Asymptotic series of closed forms, and of trees whose parts the engines can estimate."""
