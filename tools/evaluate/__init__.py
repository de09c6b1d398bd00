"""The sections of the evaluation."""
