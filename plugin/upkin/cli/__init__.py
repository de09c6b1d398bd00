"""The command line. It parses, calls `upkin.Library` and prints."""
