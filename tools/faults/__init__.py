"""Killing commands part-way, to show that a restart finishes their work."""
