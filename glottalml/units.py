"""Factors between units."""

PA_PER_CM_H2O = 98.0665
