"""The galleries that Upkin lives in, each behind one interface."""
