"""Upkin finds the photos that lie sideways or upside down, and each photo's kin."""
