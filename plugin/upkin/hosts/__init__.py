"""The galleries that Upkin lives in. Each has a `Gallery` to talk to and a `Setup` to install."""
