"""The manifest's actions in file managers, and an entry that opens the review page."""
