"""Results are reused exactly while all that produced them stands."""

import os
import py_compile
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from msgspec import structs

import mlblog


def rewrite(file, text):
    """Change a file's content, but not its time."""
    before = file.stat()
    file.write_text(text)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


pytestmark = pytest.mark.usefixtures("watch")


def test_data_and_helpers_rerun_a_post_and_prose_does_not(site):
    site.write("content/_posts/scores.csv", "1,2")
    helper = site.write(
        "content/_posts/helper.py", "def total(text): return 1 * sum(map(int, text.split(',')))"
    )
    cell = "```{python}\nimport helper\nprint('sum', helper.total(open('scores.csv').read()))\n"
    cell += "print('ran', file=open('runs.log', 'a'))\n```"
    site.post("a", cell)
    site.build()
    site.write("content/_posts/scores.csv", "1,3")
    assert "scores.csv changed" in site.build()
    assert "sum 4" in site.read("a/")
    rewrite(helper, helper.read_text().replace("1 *", "2 *"))
    assert "helper.py changed" in site.build()
    assert "sum 8" in site.read("a/")
    site.post("a", f"New prose.\n\n{cell}")
    site.post("b")
    site.build()
    assert (site.root / "content/_posts/runs.log").read_text() == "ran\n" * 3


def test_code_and_options_count_and_lines_do_not(post):
    run = post.run("1")
    (cell,) = post.program.cells
    moved = structs.replace(post.program, cells=(structs.replace(cell, line=99),))
    assert post.executor.check(moved) == run
    assert post.set("1", timeout=5).staleness() is None
    assert post.set("2").staleness() == "its code changed"
    assert post.set(("1", {"figure_width": 3})).staleness() == "its code changed"


@pytest.mark.parametrize(
    "read",
    [
        "open(path).read()",
        "import numpy; numpy.loadtxt(path)",
        "import pathlib; pathlib.Path(path).read_bytes()",
        "import os; os.path.getsize(path)",
        "import multiprocessing as mp\np = mp.get_context('fork').Process(target=open, args=[path])\n"
        "p.start(); p.join()",
    ],
)
def test_a_file_whose_name_is_computed(post, tmp_path, read):
    data = tmp_path / "data.txt"
    data.write_text("1")
    run = post.run(f"path = {str(data)[::-1]!r}[::-1]", read)
    assert str(data) in run.inputs
    data.touch()
    assert post.staleness() is None
    rewrite(data, "2")
    assert post.staleness() == "data.txt changed"
    data.unlink()
    assert post.staleness() == "data.txt was removed"


@pytest.mark.parametrize(
    ("code", "path"),
    [
        ("import os; os.path.exists('late' + '1.txt')", "late1.txt"),
        ("import ctypes; ctypes.CDLL(None).access(b'late' + b'2.txt', 0)", "late2.txt"),
        ("import os; os.path.lexists('sub/late ' + '3.txt')", "sub/late 3.txt"),
        ("import os; os.access('late' + '5', os.R_OK)", "late5"),
        ("try: import late4\nexcept ImportError: pass", "late4.py"),
        ("import sched", "sched.py"),
        ("import glob; glob.glob('many' + '/*')", "many/a.csv"),
    ],
)
def test_a_file_that_was_absent(post, code, path):
    post.run(code)
    assert post.staleness() is None
    file = post.write(path, "")
    assert post.staleness().endswith("was added")
    file.unlink()


def test_a_file_or_folder_that_only_c_code_or_a_command_reads(post):
    files = [
        post.write(name, "1") for name in ("by_c.txt", "by_shell.txt", "dataset/part/0.bin", "query.csv")
    ]
    code = "import ctypes\nctypes.CDLL(None).fopen(b'by_c.txt', b'r')\n!cat by_shell.txt\n"
    post.run(code + "!cat dataset/*/*\nname = 'query'\n!cat {name}.csv", cache=True)
    for file in files:
        assert post.staleness() is None
        file.write_text("2")
        assert post.staleness() == f"{file.name} changed"
        file.write_text("1")


def test_a_database(post):
    def run_sql(statement):
        with closing(sqlite3.connect(post.folder / "shop.db")) as connection, connection:
            connection.execute(statement)

    run_sql("create table t (x)")
    post.run(
        "import sqlite3\nwith sqlite3.connect('shop' + '.db') as c: c.execute('insert into t values (1)')"
    )
    assert post.staleness() is None
    run_sql("insert into t values (2)")
    assert post.staleness() == "shop.db changed"


def test_only_what_a_post_uses_counts_in_its_own_folder(post):
    (
        post.write("a.csv", "1"),
        post.write("old.png", ""),
        post.write("data/b.csv", ""),
        post.write("data/c", ""),
    )
    code = """
import glob, os, pathlib
DATA = pathlib.Path("data")
print("see old.png", open(os.path.join(DATA, "b.csv")).read(), [open(name) for name in glob.glob("*.csv")])
"""
    folder = post.set(code).program.folder
    assert post.run().read == (f"{folder}/a.csv", f"{folder}/data/b.csv")
    for name in ("pasted.png", "old.png", "data/c", "data/d", "index.md", ".index.md.swp"):
        post.write(name, "new")
    assert post.staleness() is None
    post.write("new.csv", "")
    assert post.staleness() == "new.csv was added"


def test_a_file_added_where_a_glob_would_find_it(post):
    post.write("runs/1/metrics.json", ""), post.write("runs/2/log.txt", ""), post.write("deep/er/log.txt", "")
    post.run(
        "import glob, pathlib; glob.glob('runs/*/metrics.json'), list(pathlib.Path('deep').rglob('*.pt'))"
    )
    for name in ("runs/2/metrics.json", "deep/er/a.pt"):
        assert post.staleness() is None
        post.write(name, "")
        assert post.staleness() == f"{Path(name).name} was added"
        post.run()


def test_a_shared_folder_does_not_count(new_post):
    post = new_post(has_own_folder=False)
    post.write("shared_helper.py", "")
    run = post.run(
        "import shared_helper, importlib.metadata\nimportlib.metadata.version('numpy'), '.', '', '/'"
    )
    post.write("another.md", "")
    post.write("another/data.csv", "")
    assert post.staleness() is None
    assert str(post.folder) not in run.inputs


def test_depends(post):
    table, note = post.write("tables/a.csv", "1"), post.write("notes/deep/n.txt", "1")
    run = post.run("1", depends=("tables/*.csv", "notes", "later.json"))
    assert {str(table.parent), str(post.folder / "later.json")} <= set(run.inputs)
    post.write("tables/a.txt", "")
    assert post.staleness() is None
    for file in (table, note, table.with_name("b.csv"), post.folder / "later.json"):
        file.write_text("2")
        assert file.name in post.staleness()
        post.run()


def test_a_helper_is_never_served_from_bytecode(post, monkeypatch):
    monkeypatch.setattr(sys, "pycache_prefix", None)
    helper = post.write("helper.py", "K = 3")
    assert post.text("import helper; helper.K") == "3"
    assert list(post.folder.iterdir()) == [helper]
    py_compile.compile(helper)
    rewrite(helper, "K = 5")
    assert post.staleness() == "helper.py changed"
    assert post.text() == "5"


def test_the_bundled_algorithms_count(post):
    run = post.run("from mlblog.algorithms import KNNClassifier")
    assert str(Path(mlblog.__file__).parent / "algorithms/__init__.py") in run.inputs


@pytest.mark.parametrize(
    "write",
    [
        "print(time.time(), file=open('NAME', 'a'))",
        "open('NAME', 'w').write(str(time.time())); open('NAME').read(); os.listdir()",
        "open('NAME.tmp', 'w').write(str(time.time())); os.replace('NAME.tmp', 'NAME')",
        "os.system('date +%N > NAME')",
        "os.system('date +%N > NAME'); open('NAME').read()",
        "file = open('NAME', 'w'); file.write('never closed')",
    ],
)
def test_what_a_post_writes_reruns_it_only_when_deleted(post, write):
    file = post.folder / f"{Path(post.source).stem}.log"
    post.set(f"import os, time\nname = '{file.name}'\n" + write.replace("NAME", file.name), cache=True)
    for _ in range(2):
        assert str(file) not in post.run().inputs
        assert post.staleness() is None
    assert file.read_text()
    file.unlink()
    assert post.staleness() == f"{file.name} was removed"


def test_data_that_a_post_makes_once_and_then_reads_is_an_input(post):
    code = """
import os
os.makedirs("made", exist_ok=True)
if not os.path.exists(path := "made/" + "a.csv"):
    print(1, file=open(path, "w"))
[open("made/" + name).read() for name in os.listdir("made")]
"""
    post.run(code)
    assert post.staleness() is None
    extra = post.write("made/b.csv", "")
    assert post.staleness().endswith("b.csv was added")
    extra.unlink()
    post.write("made/a.csv", "2")
    assert post.staleness() == "a.csv changed"


def test_a_file_that_a_post_appends_to_and_then_reads_is_an_input(post):
    post.run("print(1, file=open('tally.txt', 'a'))\nopen('tally.txt').read()")
    assert post.staleness() is None
    post.write("tally.txt", "")
    assert post.staleness() == "tally.txt changed"


def test_temporary_files_leave_no_trace(post):
    code = """
import os, tempfile
for where in (None, "."):
    with tempfile.TemporaryDirectory(dir=where) as folder, tempfile.TemporaryFile(dir=where):
        os.system(f"echo 1 > {folder}/a")
        open(f"{folder}/a").read(), os.listdir(folder)
"""
    post.run(code, cache=True)
    assert post.staleness() is None


def test_a_file_that_changes_during_the_run_is_not_taken_as_read(post):
    data = post.write("data.txt", "1")
    post.set("text = open('data.txt').read()", "text")
    for content in "23":
        post.executor.submit(post.program, lambda i, _, new=content: i == 1 and rewrite(data, new)).result()
        assert post.staleness() == "data.txt changed"


@pytest.mark.parametrize("command", ["!true", "import os; os.system('true')", "x = !true", "%%bash\ntrue"])
def test_a_shell_command_reruns_a_post_unless_it_is_cached(post, command):
    post.run(command)
    assert post.staleness() == "it runs a shell command"
    assert post.set(command, cache=True).staleness() is None


def test_a_command_that_a_library_runs_does_not(post):
    post.run("import ctypes.util; ctypes.util.find_library('m')")
    assert post.staleness() is None
    assert post.set(post.program.cells[0].code, cache=False).staleness() == "it sets cache: false"


def test_the_network_reruns_a_post(post):
    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        post.run(f"import http.client as h\nh.HTTPConnection('127.0.0.1', {server.server_port}).connect()")
    assert post.staleness() == "it uses the network"


def test_a_preview_runs_a_command_once(open_post, tmp_path):
    preview = open_post(tmp_path, is_preview=True)
    preview.run("!true")
    assert preview.staleness() is None
    assert open_post(tmp_path, is_preview=True).set("!true").staleness() == "it runs a shell command"


def test_packages(open_post, tmp_path, monkeypatch):
    library = tmp_path / "library"

    def install(distribution, module):
        (library / f"{distribution}.dist-info").mkdir(parents=True)
        (library / f"{distribution}.dist-info/RECORD").write_text(f"{module}.py,,\n")
        (library / f"{module}.py").touch()

    install("scikit_toy-1.0", "toy")
    monkeypatch.setenv("PYTHONPATH", str(library))
    monkeypatch.setattr(sys, "path", [*sys.path, str(library)])
    post = open_post(tmp_path / "blog", is_preview=True)
    post.run("import toy\ntry: import extra\nexcept ImportError: pass")
    install("unused-1.0", "unused")
    assert post.staleness() is None
    (library / "scikit_toy-1.0.dist-info").rename(library / "scikit_toy-1.1.dist-info")
    assert post.staleness() == "scikit-toy 1.0 -> 1.1"
    post.run()
    install("extra-1.0", "extra")
    assert post.staleness() in ("extra was installed", "extra.py was added")


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_package_that_only_a_child_process_imports(open_post, tmp_path, monkeypatch, start):
    library = tmp_path / "site-packages"
    (library / "toy-1.0.dist-info").mkdir(parents=True)
    (library / "toy-1.0.dist-info/RECORD").write_text("toy.py,,\n")
    (library / "toy.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(library))
    monkeypatch.setattr(sys, "path", [*sys.path, str(library)])
    post = open_post(tmp_path / "blog", is_preview=True)
    pool = f"with multiprocessing.get_context({start!r}).Pool(1) as pool: pool.apply(work)"
    post.run("import multiprocessing\ndef work(): import toy", pool)
    assert post.staleness() is None
    (library / "toy-1.0.dist-info").rename(library / "toy-1.1.dist-info")
    assert post.staleness() == "toy 1.0 -> 1.1"


def test_a_site_can_move_and_checking_it_loads_nothing_heavy(site, tmp_path):
    site.write("content/_posts/a/data.txt", "1")
    site.post("a", "```{python}\nopen('data.txt').read()\n```")
    site.build()
    moved = shutil.move(site.root, tmp_path / "moved")
    command = [sys.executable, "-X", "importtime", "-m", "mlblog", "build"]
    imported = subprocess.run(command, cwd=moved, capture_output=True, text=True, check=True).stderr
    assert "mlblog.execute.results" in imported
    assert not [name for name in ("numpy", "IPython", "execute.scheduler") if name in imported]


# C's own `open` stands in for any library that opens files without Python.
LIBRARY = """
import ctypes, os
def load(path): return os.read(ctypes.CDLL(None).open(os.fsencode(path), 0), 9).decode()
def query(sql): return load(sql.split("'")[1])
def load_all(paths): return [load(path) for path in paths]
def load_folder(folder): return load(os.path.join(folder, "1.bin"))
def load_with(settings): return load(settings.path)
"""


@pytest.mark.parametrize(
    "code",
    [
        "load(Path.cwd() / 'data' / f'{1}.bin')",
        "load(path='nib.1/atad'[::-1])",
        "load(json.loads(Path('settings.json').read_text())['path'])",
        "query('select * from ' + repr('data/%d.bin' % 1))",
        "load_all([f'data/{n}.bin' for n in (1,)])",
        "list(map(load, ['data/' + '1.bin']))",
        "load_folder('da' + 'ta')",
        "load_with(types.SimpleNamespace(**{'path': Path('data', '1.bin')}))",
        "import helper; helper.read(1)",
        "def read(n): return load(f'data/{n}.bin')\nread(1)",
        "def read(n): return load(f'data/{n}.bin')\nread.__code__; read(1)",
        "def read(n): return open(str(n).join(['data/', '.bin'])).read()\n"
        "with multiprocessing.get_context('spawn').Pool(1) as pool: pool.map(read, [1])",
    ],
)
def test_c_code_is_seen_however_the_path_was_made(post, code):
    post.write("helper.py", "from __main__ import load\ndef read(n): return load(f'data/{n}.bin')")
    post.write("settings.json", '{"path": "data/1.bin"}')
    data = post.write("data/1.bin", "1")
    setup = f"import json, multiprocessing, types\nfrom pathlib import Path\nexec({LIBRARY!r})"
    post.run(setup, code)
    post.write("pasted.png", "")
    assert post.staleness() is None
    data.write_text("2")
    assert post.staleness() == "1.bin changed"


@pytest.mark.parametrize(("named", "found"), [("roads.shp", "roads.dbf"), ("net.onnx", "net.onnx.data")])
def test_a_file_that_c_code_finds_beside_a_named_one_is_seen(post, named, found):
    post.write(named, "")
    data, prose = post.write(found, "1"), post.write(f"{named.partition('.')[0]}.md", "")
    library = f"{LIBRARY}\ndef load_all_of(path): return load({found[::-1]!r}[::-1])"
    post.run(f"exec({library!r})", f"load_all_of({named!r})")
    prose.write_text("Edited")
    assert post.staleness() is None
    data.write_text("2")
    assert post.staleness() == f"{found} changed"


def test_a_library_that_compiles_a_function_gets_it_as_written(post):
    code = "def norm(x): return np.sqrt(np.sum(x))\nnorm.__code__.co_names"
    assert post.text(code) == "('np', 'sqrt', 'sum')"


def test_a_spawned_python_is_tracked_and_its_imports_list_nothing(post, monkeypatch):
    post.write("helper.py", f"{LIBRARY}\ndef read(n): return load(f'{{n}}.bin'), os.getenv('SIZE')")
    data = post.write("1.bin", "1")
    code = "import helper, joblib; joblib.Parallel(2)(joblib.delayed(helper.read)(n) for n in [1])"
    assert post.text(code) == "[('1', None)]"
    post.write("pasted.png", "")
    assert post.staleness() is None
    monkeypatch.setenv("SIZE", "1")
    assert post.staleness() == "the variable SIZE changed"
    data.write_text("2")
    assert post.staleness() == "1.bin changed"


def test_a_folder_outside_the_site_that_a_library_is_given(post, tmp_path):
    (tmp_path / "1.bin").write_text("1")
    post.run(f"exec({LIBRARY!r})", f"load_folder({str(tmp_path)!r})")
    assert post.staleness() is None
    (tmp_path / "1.bin").write_text("22")
    assert post.staleness() == "1.bin changed"


def test_a_new_lib_folder_counts_only_for_what_a_post_imports(open_post, tmp_path):
    post = open_post(tmp_path)
    post.run("import sched, importlib.metadata; importlib.metadata.version('numpy')")
    post.write("../../../lib/tools.py", "")
    assert post.staleness() is None
    post.write("../../../lib/sched.py", "")
    assert post.staleness() == "sched.py was added"
