"""Reading `_config.yml`."""

from mlblog.config.reading import LoadedConfig, find_site, load_config

__all__ = ["LoadedConfig", "find_site", "load_config"]
