"""Forward models of the folds and the tract, and the fit of the fold oscillator."""
