"""The inside of a process that runs a post. The builder never imports this package."""
