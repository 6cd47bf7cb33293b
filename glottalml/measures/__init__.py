"""Numbers from signals, each defined once."""
