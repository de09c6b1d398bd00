"""Geeqie: plugins in its right-click menu, and tags and turns through sidecars."""
