"""digiKam: entries under Open With, and tags and turns through sidecars that it rereads."""
