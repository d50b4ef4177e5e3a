"""Pairs another maker's model with the embedded head, and gives it what that one has."""
