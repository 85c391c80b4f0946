"""The files of a new site."""

from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from tzlocal import get_localzone_name

from mlblog.errors import Problem, SiteError
from mlblog.model.config import CONFIG_FILE
from mlblog.sources.scaffolds import DATE_FORMAT

_CONFIG = """\
title: My blog
description:
author:
language: en  # or zh-CN
timezone: {zone}  # posts' dates are read in this zone

# Set this before the first deploy, like https://NAME.github.io/blog
url: http://example.com
permalink: :year/:month/:day/:title/
"""
_IGNORED = ("/public/", ".mlblog/", ".venv/", "__pycache__/", ".ipynb_checkpoints/")
_POST = """\
---
title: Hello World
date: {date}
tags: [getting started]
---
This post runs. Edit it while `mlblog serve` is up, and the page follows.

<!-- more -->

A line $y = wx + b$ is fitted to noisy points:

```{python}
#| label: fig-line
#| fig-cap: The fitted line, and how far each point lies from it.
import numpy as np
from mlblog import plots
from mlblog.algorithms import LinearRegression

x = np.linspace(0, 5, 20)
y = 2 * x + 1 + np.random.default_rng(0).normal(size=20)
model = LinearRegression().fit(x, y)
plots.fit(model, x, y);
```

The slope in @fig-line is `{python} round(model.coef_[0], 2)`.

Start another post with `mlblog new "My New Post"`, and publish with `mlblog deploy`.
"""


def start_site(folder: Path) -> None:
    post = folder / "content/_posts/hello-world.md"
    for file in (folder / CONFIG_FILE, post):
        if file.exists():
            fix = "Run `mlblog build` there, or give `mlblog init` a new folder."
            raise SiteError(Problem(file.as_posix(), 1, "a site is here already", fix))
    post.parent.mkdir(parents=True, exist_ok=True)
    zone = _machine_zone()
    post.write_text(_POST.replace("{date}", f"{datetime.now(zone):{DATE_FORMAT}}"), "utf-8")
    (folder / CONFIG_FILE).write_text(_CONFIG.format(zone=zone.key), "utf-8")
    with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write("\n" * bool(ignored.tell()) + "".join(f"{line}\n" for line in _IGNORED))


def _machine_zone() -> ZoneInfo:
    try:
        return ZoneInfo(get_localzone_name() or "UTC")
    except (LookupError, ValueError):  # a zone with no IANA name, such as TZ=CST-8
        return ZoneInfo("UTC")
