"""Sums of squares in exact arithmetic: certificates, obstructions and the spectra of moment matrices."""

from asymptotica.theory.sos.certificate import Certificate
from asymptotica.theory.sos.moments import MomentSpectrum, moment_spectrum
from asymptotica.theory.sos.obstruction import Obstruction, obstruction
from asymptotica.theory.sos.search import certify

__all__ = ["Certificate", "MomentSpectrum", "Obstruction", "certify", "moment_spectrum", "obstruction"]
