"""Install, uninstall, doctor, the service and purge."""
