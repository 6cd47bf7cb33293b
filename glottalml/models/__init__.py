"""Attention networks, their training loop, and the scikit-learn estimators."""
