"""Observations -> parameters: cameras, energy terms and the solver."""
