"""In preview, an edit reruns a post only from the edited cell, and gives what a run from the top gives."""

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlblog.execute import snapshots

# The time shows whether this cell ran again.
STAMP = "import time\nprint(time.time_ns())\n"


@pytest.fixture(autouse=True)
def snapshot_after_every_cell(monkeypatch):
    monkeypatch.setattr(snapshots, "WORTH_SECONDS", 0)


@pytest.fixture
def post(new_previewed_post):
    return new_previewed_post()


def resumes(post, first_cell, before="1", after="2", between=lambda: None):
    """Whether the first cell is spared when the second is edited; and what the second then shows."""
    old = post.run(STAMP + first_cell, before)
    between()
    new = post.run(STAMP + first_cell, after, timeout=60)
    return new.results[0] == old.results[0], "".join(output.text for output in new.results[1].runs[0])


SETUP = """
import random, numpy as np, matplotlib.pyplot as plt, tempfile
random.seed(1); np.random.seed(1); rng = np.random.default_rng(1)
items = []; lines = open("lines.txt"); raw = open("lines.txt", "rb", buffering=0)
log = open("log.txt", "w"); scratch = tempfile.TemporaryFile("w+")
open("notes.txt", "w").close()
"""
LOOK = "items, random.random(), np.random.rand(), lines.readline(), raw.tell()"
STEPS = [
    "items.append(len(items)); items",
    "items = items[::-1] + [0]",
    "random.random(), np.random.rand(), rng.random()",
    "lines.readline(), raw.read(3)",
    "print(len(items), file=log)",
    "log.flush(); open('log.txt').read()",
    "scratch.write('x'); scratch.seek(0); scratch.read()",
    "with open('notes.txt', 'a') as notes: notes.write('n')",
    "open('notes.txt').read()",
    "import helper; helper.calls.append(1); helper.calls, helper.K",
    "import warnings; warnings.warn('once')",
    "plt.rcParams['lines.linewidth'] += 1",
    "plt.axis('off'); plt.plot(items);",
    "1 / len(items)",
]
EDITS = st.tuples(
    st.sampled_from(["set", "insert", "delete", "helper"]), st.integers(0, 3), st.sampled_from(STEPS)
)


@settings(max_examples=max(settings().max_examples // 8, 1))
@given(st.lists(st.sampled_from(STEPS), min_size=4, max_size=4), st.lists(EDITS, min_size=2, max_size=4))
def test_a_resumed_run_equals_a_fresh_one(new_post, new_previewed_post, cells, edits):
    previewed, fresh = new_previewed_post(), new_post()
    for post in (previewed, fresh):
        post.write("lines.txt", "".join(f"{n}\n" for n in range(9000)))
        post.write("helper.py", "calls = []; K = 0")
    previewed.attempt(SETUP, *cells, LOOK)
    for number, (edit, place, step) in enumerate(edits, 1):
        if edit == "helper":
            for post in (previewed, fresh):
                post.write("helper.py", f"calls = []; K = {number}")
        else:
            cells[place : place + (edit != "insert")] = [] if edit == "delete" else [step]
        resumed, expected = previewed.attempt(SETUP, *cells, LOOK), fresh.attempt(SETUP, *cells, LOOK)
        assert resumed.results == expected.results
        assert [p.line for p in resumed.problems] == [p.line for p in expected.problems]
        for name in ("log.txt", "notes.txt") if not expected.problems else ():
            assert (previewed.folder / name).read_text() == (fresh.folder / name).read_text()


def test_variables_random_state_and_open_files_are_as_they_were(post):
    post.write("a.txt", "abc")
    first = (
        "import random; random.seed(0); items = []; file = open('a.txt', 'rb', buffering=0); file.read(1);"
    )
    step = "items.append(1); items, round(random.random(), 3), file.read(1)"
    assert resumes(post, first, step, step + " ") == (True, "([1], 0.844, b'b')")


def test_after_a_scikit_learn_fit(post):
    fit = "KMeans(2, random_state=0).fit(X).n_iter_ > 0 and (X.T @ X).shape"
    first = f"from sklearn.cluster import KMeans\nimport numpy\nX = numpy.random.rand(4000, 64)\n{fit};"
    assert resumes(post, first, fit, fit + " ") == (True, "(64, 64)")


def test_after_a_fit_in_several_processes(post):
    setup = "from joblib import Parallel, delayed\n"
    fit = "Parallel(2)(delayed(abs)(n) for n in (-1, -2))"
    assert resumes(post, setup + fit, after=fit) == (True, "[1, 2]")


def test_after_a_figure(post):
    plot = "import matplotlib.pyplot as plt; plt.title('a $x$'); plt.tight_layout()"
    assert resumes(post, plot, after=plot) == (True, "a x")


def test_after_an_error_in_the_edited_cell(post):
    first = post.attempt(STAMP, "1/0").results[0]
    assert post.run(STAMP, "1").results[0] == first


def test_a_changed_input_drops_only_the_snapshots_after_its_first_use(post):
    post.write("early.txt", "1")
    post.write("late.py", "K = 1")
    first, second = "early = open('early.txt').read()", "import late; print(early, late.K)"
    assert resumes(post, first, second, second, lambda: post.write("late.py", "K = 2")) == (True, "1 2\n")
    assert resumes(post, first, second, second, lambda: post.write("early.txt", "3")) == (False, "3 2\n")


def test_a_file_that_a_later_cell_writes_does_not_drop_them(post):
    assert resumes(post, "", "open('out.txt', 'w').write('a')")[0]


def test_nor_does_one_that_c_code_writes_in_an_earlier_cell(post):
    save = "import ctypes; ctypes.CDLL(None).creat(b'weights.bin', 0o644);"
    assert resumes(post, save)[0]


def test_a_command_that_changes_what_an_earlier_one_made_does(new_previewed_post):
    post = new_previewed_post(has_own_folder=False)
    add = "!echo b >> made.txt; cat made.txt"
    assert resumes(post, "!echo a > made.txt", add, add + " ") == (False, "a\nb\n")


@pytest.mark.parametrize(
    "unsafe",
    [
        "import threading; threading.Thread(target=time.sleep, args=[99], daemon=True).start()",
        "import ctypes as c; C = c.CDLL(None); C.pthread_create(c.byref(c.c_ulong()), None, C.pause, None);",
        "import subprocess; child = subprocess.Popen(['sleep', '99'])",
        "import os; ends = os.pipe()",
        "import mmap; shared = mmap.mmap(-1, 10)",
        "device = open('/dev/zero')",
    ],
)
def test_what_a_fork_cannot_copy_means_a_run_from_the_top(post, unsafe):
    assert resumes(post, unsafe) == (False, "2")


def test_a_snapshot_too_large_is_not_kept(post, monkeypatch):
    monkeypatch.setattr(snapshots, "SHARE_OF_MEMORY", 1e-6)
    assert resumes(post, "") == (False, "2")


def test_many_edits_leave_processes_descriptors_and_memory_flat(open_post, tmp_path):
    me = psutil.Process()
    others = set(me.children())
    post = open_post(tmp_path, is_preview=True)
    cells = [f"x{n} = [0] * 10_000" for n in range(9)]

    def edit_and_measure(edits):
        for edit in edits:
            cells[5 + edit % 4] = f"x = [{edit}] * 100_000"
            post.run(*cells)
        (warm,) = set(me.children()) - others
        psutil.wait_procs(warm.children(recursive=True), timeout=0.5)  # those dropped take a moment to go
        processes = [warm, *warm.children(recursive=True)]
        return len(processes), me.num_fds(), max(process.memory_info().rss for process in processes)

    early, late = edit_and_measure(range(12)), edit_and_measure(range(12, 72))
    assert early[0] == late[0] == 1 + snapshots.MOST_SNAPSHOTS
    assert late[1] <= early[1]
    assert late[2] < early[2] * 1.1
