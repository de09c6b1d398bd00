"""Training, evaluation and benchmarks. Run them from the checkout: python -m tools.NAME."""
