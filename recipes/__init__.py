"""The built-in recipes, installed as `glottalml.recipes`."""
