"""What the galleries' menu entries do."""
