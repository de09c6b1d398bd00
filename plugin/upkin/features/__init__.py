"""Image features: plain functions, array in and array out."""
