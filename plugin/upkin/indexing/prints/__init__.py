"""The prints on pages, as a scan sees them: outlined, described, and linked to the library."""
