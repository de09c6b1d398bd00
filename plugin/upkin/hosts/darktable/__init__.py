"""darktable: Upkin reads its library, and a Lua script inside it makes every change."""
