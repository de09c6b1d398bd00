"""Running the watcher in the background, through the service manager of each system."""
