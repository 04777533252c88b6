"""After a refutation, look for the slip that would explain it."""

from asymptotica.checks.diagnosis.confirm import Suggestion, diagnose

__all__ = ["Suggestion", "diagnose"]
