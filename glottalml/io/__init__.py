"""Files in and out: audio, tables, manifests, corpora and saved models."""
