"""Following folders for changes."""
