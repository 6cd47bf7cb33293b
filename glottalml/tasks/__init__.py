"""What recipes and commands run."""
