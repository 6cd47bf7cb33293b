"""Compare streams: recording, frames or descriptors, and a score or a value for each speaker."""
