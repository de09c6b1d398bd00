"""Generated scans and album pages, with the true corners of their prints."""
