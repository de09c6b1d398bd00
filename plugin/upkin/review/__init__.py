"""The review page: a web application for the one user of this computer who started it."""
