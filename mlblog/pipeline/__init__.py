"""Where sources, markup, execution and the site meet. Start at `build.py`."""
