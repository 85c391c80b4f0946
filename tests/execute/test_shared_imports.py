"""Libraries that several posts import are loaded once, and each post behaves as if it had imported alone."""

import os
import py_compile
import sys

import pytest
from harness import wait_until

from mlblog.execute.wanted_imports import WantedImports

LOADS_LATE = """
LEVEL, PLUGINS = 0, []
def work():
    return [__import__(f'{__name__}.part{number}', fromlist=['STAMP']).STAMP for number in range(12)]
"""
# Each library stamps its loading, so equal stamps in two posts mean that they shared it.
LIBRARIES = {
    "plain": "import inner, xml.dom.minidom",
    "inner": "WHERE = 'installed'",
    "late": "",
    "package/__init__": "",
    "package/part": "",
    "reads_variable": "import os; VALUE = os.environ.get('SETTING')",
    "sets_variable": "import os; os.environ['MARK'] = 'set'",
    "filters": "import warnings; warnings.filterwarnings('ignore', 'hush')",
    "draws": "import random; random.random()",
    "keeps_folder": "import os; FOLDER = os.getcwd()",
    "optional": "try: import extra\nexcept ImportError: extra = None",
    "reads_file": "TEXT = open(__file__.partition('site-packages')[0] + 'settings.txt').read()",
    "registers": "import matplotlib as m; m.colormaps.register(m.colormaps['gray'], name='ours')",
    "styles": "import matplotlib; matplotlib.rcParams['lines.linewidth'] = 9",
    "patches": "import json; json.dumps = lambda value: 'patched'",
    "seeds": "import random, numpy; random.seed(7); numpy.random.seed(7)",
    "prints": "print('hello')",
    "warns": "import warnings; warnings.warn('old', DeprecationWarning, stacklevel=2)",
    "threads": "import threading; T = threading.Timer(99, print); T.start()",
    "opens": "FILE = open(__file__, 'rb', buffering=0)",
    "reads_folder": "import os; NAMES = sorted(os.listdir())",
    "derives_path": "import os; PATHS = [os.path.abspath('x')]",
    "hangs": "open(__file__ + '.began', 'w'); import time; time.sleep(999)",
    "fails": "raise ImportError('no')",
    "many_patterns": "import re; [re.compile(str(number)) for number in range(600)]",
    **{
        f"{name}/part{number}": ""
        for name in ("lazy", "marking", "listing", "tuned", "compiled")
        for number in range(12)
    },
    **{f"{name}/__init__": LOADS_LATE for name in ("lazy", "marking", "listing", "tuned", "compiled")},
    "listing/part5": "import listing; listing.PLUGINS.append(5)",
    "tuned/part5": "import tuned; SEEN = tuned.LEVEL",
    "tuned/part6": "from tuned.part5 import SEEN",
    "compiled/part5": "import compiled; SEEN = compiled.LEVEL",
    "holds": "import threading, types\nLEVEL, NAMES, OPTIONS = 1, [], {'deep': {'width': 1}}\n"
    "config, local = types.SimpleNamespace(debug=False), threading.local(); local.mode = 'a'",
    "hides": "_kept = 1\ndef ask(): return _kept\ndef tell(value): globals().update(_kept=value)",
    "reads_held": "import holds as h\n"
    "SEEN = h.LEVEL, list(h.NAMES), h.OPTIONS['deep']['width'], h.config.debug, h.local.mode",
    "asks": "import hides; SEEN = hides.ask()",
    "ignores_held": "import holds",
    "reads_style": "from matplotlib import rcParams; SEEN = dict(rcParams)['lines.' + 'linewidth']",
    "marking/part5": "import marking; marking.FEATURE = 'on'",
}
ALONE = "if False: environ.update()\n"  # nothing after this is loaded ahead
SET = "getattr(__import__('os'), 'env' + 'iron').update"  # in a way that reading the post cannot find
# The library, whether it is shared, and the post's cells.
CASES = [
    ("plain", True, ["import sys; 'plain' in sys.modules",
        "import plain; 'late' in sys.modules, hasattr(plain.xml.dom, 'minidom')", "import late"]),
    ("package.part", True, ["import package; hasattr(package, 'part')", "from package import part"]),
    ("sets_variable", True, ["import os; os.getenv('MARK')", "import sets_variable; os.getenv('MARK')"]),
    ("reads_variable", True, ["import os; print(os.getenv('SETTING')); os.environ['SETTING'] = 'a'",
        "import reads_variable as r; r.VALUE"]),
    ("reads_variable", False, [f"{SET}(SETTING='b')", "import reads_variable as r; r.VALUE"]),
    ("reads_variable", True, [f"{SET}(UNRELATED='b')", "import reads_variable as r; r.VALUE"]),
    ("filters", True, ["from warnings import warn; warn('hush 1')", "import filters; warn('hush 2')"]),
    ("draws", True, ["import random; random.seed(1)", "import draws; random.random()"]),
    ("keeps_folder", True, ["import keeps_folder, os; keeps_folder.FOLDER == os.getcwd()"]),
    ("plain", False, ["import sys; sys.path.insert(0, 'shadows')", "import plain; plain.inner.WHERE"]),
    ("plain", False, ["import sys; sys.modules['inner'] = 'mock'", "import plain; plain.inner"]),
    ("optional", False, ["import sys; sys.path.append('shadows')", "import optional; bool(optional.extra)"]),
    ("late", True, ["import helper"]),
    ("styles", False, ["from matplotlib import rcParams as r; r['lines.linewidth'] = 2",
        "import styles; r['lines.linewidth']"]),
    ("patches", False, ["import json; json.dumps(1)", "import patches; json.dumps(1)"]),
    ("seeds", False, ["import seeds, random, numpy; random.random(), numpy.random.rand()"]),
    ("many_patterns", True, ["import many_patterns"]),
    *(("reads_held", False, [f"import holds; holds.{change}", "import reads_held; reads_held.SEEN"])
      for change in ("LEVEL = 2", "NAMES.append(2)", "OPTIONS['deep']['width'] = 2", "config.debug = True",
                     "local.mode = 'b'")),
    ("reads_held", True, ["import holds; holds.LEVEL = int('1')", "import reads_held; reads_held.SEEN"]),
    ("ignores_held", True, ["import holds; holds.LEVEL = 2", "import ignores_held"]),
    ("asks", False, ["import hides; hides.tell(2); import asks; asks.SEEN"]),
    ("reads_style", False, ["import matplotlib; matplotlib.rc('lines', linewidth=4)",
        "import reads_style; reads_style.SEEN"]),
    ("reads_style", False, ["import styles, reads_style; reads_style.SEEN"]),
    ("prints", False, ["import prints"]),
    ("warns", False, ["import warns"]),
    ("threads", False, ["import threads; threads.T.is_alive()"]),
    ("opens", False, ["import opens; opens.FILE.read(4)"]),
    ("reads_folder", False, ["import reads_folder; reads_folder.NAMES"]),
    ("derives_path", False, ["import derives_path, os; derives_path.PATHS == [os.path.abspath('x')]"]),
]  # fmt: skip


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python") / "site-packages"
    for name, code in LIBRARIES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.py").write_text(f"import time as _time; STAMP = _time.time_ns()\n{code}\n")
    py_compile.compile(folder / "compiled/part5.py", folder / "compiled/part5.pyc")
    (folder / "compiled/part5.py").unlink()
    for name in ("plain", "inner", "late"):
        (folder / f"{name}-1.0.dist-info").mkdir()
        (folder / f"{name}-1.0.dist-info/RECORD").write_text(f"{name}.py,,\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder))
        patch.setattr(sys, "path", [*sys.path, str(folder)])
        yield folder


@pytest.fixture(scope="module")
def builder(libraries, open_post_for_module, tmp_path_factory):
    return open_post_for_module(tmp_path_factory.mktemp("shared"))


def run_together(first, *posts):
    """Each post is a list of cells. Returns the programs and their runs."""
    programs = []
    for cells in posts:
        post = type(first)(first.executor, first.root, f"p{len(os.listdir(first.folder.parent))}")
        post.write("helper.py", "import late")
        post.write("shadows/inner.py", "WHERE = 'local'")
        post.write("shadows/extra.py", "")
        programs.append(post.set(*cells).program)
    with first.executor._running()._lock:  # so that none starts before all are known
        submissions = [first.executor.submit(program) for program in programs]
    runs = [submission.result(120) for submission in submissions]
    assert not any(run.problems for run in runs), [run.problems for run in runs]
    return programs, runs


def stamp(library):
    return f"import sys; sys.modules[{library!r}].STAMP"


@pytest.mark.parametrize(("library", "is_shared", "cells"), CASES)
def test_a_post_gives_what_it_gives_alone(builder, library, is_shared, cells):
    _, (expected,) = run_together(builder, [ALONE + cells[0], *cells[1:]])
    _, runs = run_together(builder, *[[*cells, stamp(library)]] * 2)
    assert [run.results[:-1] for run in runs] == [expected.results] * 2
    assert (runs[0].results[-1] == runs[1].results[-1]) == is_shared


def text(run, cell=-1):
    return "".join(output.text for output in run.results[cell].runs[0]).strip()


def test_a_library_leaves_no_trace_in_a_post_that_does_not_import_it(builder):
    look = "import matplotlib; 'ours' in matplotlib.colormaps"
    _, runs = run_together(builder, *[[f"import registers, late; {look}"]] * 2, [f"import late; {look}"])
    assert [text(run) for run in runs] == ["True", "True", "False"]


@pytest.mark.parametrize(("library", "is_shared"), [("lazy", True), ("marking", False), ("listing", False)])
def test_what_a_library_loads_late_is_shared_unless_it_leaves_a_trace(new_post, library, is_shared):
    look = f"import sys, {library}; print([n for n in sys.modules if n.startswith('{library}.')]"
    look += f", hasattr({library}, 'FEATURE'), hasattr({library}, 'part0'), {library}.PLUGINS)"
    cores = len(os.sched_getaffinity(0))
    _, runs = run_together(
        new_post(), *[[look, f"import time; time.sleep(0.2); {library}.work()"]] * (cores + 9)
    )
    assert {text(run, 0) for run in runs} == {"[] False False []"}
    assert (len({text(run) for run in runs}) < len(runs)) == is_shared


def test_a_late_part_sees_the_setting_of_its_own_post_which_runs_once(new_post, tmp_path):
    count = len(os.sched_getaffinity(0)) + 9
    posts = [
        [
            f"import time, tuned; tuned.LEVEL = {level}; time.sleep(0.2)\n"
            f"open({str(tmp_path / str(level))!r}, 'a').write('ran')",
            "first, *_ = tuned.work(); tuned.part5.SEEN, tuned.part6.SEEN",
            "first",
        ]
        for level in range(1, count + 1)
    ]
    _, runs = run_together(new_post(), *posts)
    assert [text(run, 1) for run in runs] == [f"({level}, {level})" for level in range(1, count + 1)]
    assert {(tmp_path / str(level)).read_text() for level in range(1, count + 1)} == {"ran"}
    assert len({text(run) for run in runs}) < count  # the parts that read nothing are still shared


def test_a_post_starts_again_for_a_compiled_late_part_and_keeps_its_shared_imports(new_post):
    levels = range(1, len(os.sched_getaffinity(0)) + 10)
    cell = "import time, compiled as c; c.LEVEL = {}; time.sleep(0.2); c.work(); c.part5.SEEN"
    _, runs = run_together(new_post(), *([cell.format(level), stamp("compiled")] for level in levels))
    assert [text(run, 0) for run in runs] == list(map(str, levels))
    assert len({text(run) for run in runs}) == 1


def test_a_post_that_sets_no_variable_is_spared_the_search_through_binaries(builder):
    forbid = "from mlblog.runtime import import_effects; import_effects.are_named_in = None"
    _, runs = run_together(builder, *[[forbid, "import late; late.STAMP"]] * 2)
    assert text(runs[0]) == text(runs[1])


def test_a_cells_figure_size_does_not_stand_in_the_way_of_sharing(builder):
    _, runs = run_together(builder, *[[("import reads_style; reads_style.STAMP", {"figure_width": 3})]] * 2)
    assert text(runs[0]) == text(runs[1])


def test_an_import_that_fails_does_so_in_the_post(builder):
    _, runs = run_together(builder, *[["try: import fails\nexcept ImportError as error: print(error)"]] * 2)
    assert [text(run) for run in runs] == ["no", "no"]


def test_what_a_shared_import_read_is_an_input_of_each_post(builder, libraries):
    settings = libraries.parent / "settings.txt"
    for content in ("old", "new"):
        settings.write_text(content)
        programs, runs = run_together(
            builder, *[["import reads_file; print(reads_file.TEXT)", stamp("reads_file")]] * 2
        )
        assert [text(run, 0) for run in runs] == [content] * 2 and text(runs[0]) == text(runs[1])
    settings.write_text("newer")
    assert [builder.executor.check(program).reason for program in programs] == ["settings.txt changed"] * 2


def test_variables_set_before_numpy_is_imported_reach_it(builder):
    cell = "import os\nos.environ['OPENBLAS_NUM_THREADS'] = '1'\nimport numpy, threadpoolctl\n"
    assert builder.text(cell + "threadpoolctl.threadpool_info()[0]['num_threads']") == "1"


def test_real_libraries_come_back_module_for_module(new_post):
    look = "; print(sorted(name for name in sys.modules if name.partition('.')[0] in TOP)"
    look += ", len(warnings.filters), sorted(os.environ))"
    first = "import os, sys, warnings\n"
    first += "TOP = {'pandas', 'scipy', 'seaborn', 'sklearn', 'joblib', 'psutil', 'threadpoolctl', 'rich'}"
    imports = ["import pandas", "import seaborn", "from sklearn.model_selection import KFold"]
    cells = [first, *(line + look for line in imports)]
    _, (alone,) = run_together(new_post(), [ALONE + first, *cells[1:]])
    last = "id(pandas), id(seaborn), id(KFold)"
    _, runs = run_together(new_post(), [first, *reversed(imports), last], [*cells, last])
    assert runs[1].results[:-1] == alone.results
    assert text(runs[0]) == text(runs[1])


def test_the_preview_loads_a_posts_imports_once(libraries, open_post, tmp_path):
    post = open_post(tmp_path, is_preview=True)
    assert post.text("import plain; plain.STAMP") == post.text("import late, plain; plain.STAMP ")


def test_removing_an_import_that_hangs_ends_the_wait(libraries, open_post, tmp_path):
    post = open_post(tmp_path, is_preview=True)
    post.executor.submit(post.set("import hangs").program)
    wait_until((libraries / "hangs.py.began").exists)
    assert post.text("1") == "1"


def test_without_fork_the_preview_has_the_next_interpreter_ready(libraries, open_post, tmp_path, monkeypatch):
    monkeypatch.setenv("MLBLOG_START_METHOD", "spawn")
    post = open_post(tmp_path, is_preview=True)
    post.run("import plain")
    cell = "import time, sys; began = time.time_ns(); hidden = 'plain' not in sys.modules; import plain\n"
    assert post.text(cell + "hidden, plain.STAMP < began") == "(True, True)"


def test_which_imports_are_certain(libraries, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/__init__.py").write_text("from . import more\n")
    (tmp_path / "mine/more.py").write_text("import mine, late\n")
    (tmp_path / "draws.py").write_text("")
    cells = [
        "%env A=1\nimport os\nos.environ.setdefault('B', '2')\n!ls\nfrom package import part, PARTS",
        "%%bash\nimport prints",
        "def f(): import seeds\nif x: import warns\ntry: import plain\nexcept: import fails\n"
        "import mine, draws, absent",
        "os.environ['C'] = '3'\nimport styles",
    ]
    wanted = WantedImports(cells, [str(tmp_path)], [str(libraries)])
    assert wanted.names == {"package": 0, "package.part": 0, "plain": 2, "late": 2}
    assert wanted.variables == {"A": "1", "B": "2"}
