"""Draws, estimates and their error radii: what every statistical judge stands on."""
