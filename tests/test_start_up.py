"""A short build is mostly start-up, so what it does not need must not be loaded or compiled."""

import pkgutil
from importlib import import_module

import mlblog
from mlblog.patterns import _Deferred

HEAVY = ("markdown_it", "jinja2", "turbohtml", "pygments", "numpy", "PIL", "fontTools")


def test_a_build_with_nothing_to_do_loads_no_parser_or_template_engine(site):
    site.post("one", "Text, $x$ and\n\n```python\nprint(1)\n```")
    timing = {"PYTHONPROFILEIMPORTTIME": "1"}
    first, second = ({line.split()[-1] for line in site.build(env=timing).splitlines()} for _ in range(2))
    assert {"markdown_it", "turbohtml", "pygments"} <= first
    assert second.isdisjoint(HEAVY)


def test_every_deferred_pattern_compiles():
    names = (module.name for module in pkgutil.walk_packages(mlblog.__path__, "mlblog."))
    apart = ("mlblog.__main__", "mlblog.runtime", "mlblog.features.live.browser")
    values = [v for name in names if not name.startswith(apart) for v in vars(import_module(name)).values()]
    values += [each for value in values if isinstance(value, tuple) for each in value]
    values += [each for value in values if isinstance(value, dict) for each in value.values()]
    patterns = [value for value in values if isinstance(value, _Deferred)]
    assert len(patterns) > 300
    assert all(pattern.groups >= 0 for pattern in patterns)
