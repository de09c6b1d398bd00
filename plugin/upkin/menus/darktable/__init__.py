"""The work that darktable's script asks for."""
