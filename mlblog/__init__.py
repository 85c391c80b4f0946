"""A static blog generator whose posts run."""
