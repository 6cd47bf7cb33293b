"""Splits, metrics and the confound audit."""
