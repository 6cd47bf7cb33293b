"""Simulate, then learn the inverse: controls, a forward model, observations, and a regressor."""
