"""Pressure from a neck sensor, by a calibration for each speaker."""
