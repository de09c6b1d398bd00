"""The stages that join the other packages into what a command does."""
