"""Signal processing on arrays: frames, pitch, linear prediction, inverse filters, closures."""
