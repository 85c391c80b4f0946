import shutil
import time

from harness import Preview, wait_until

CELL = "```{{python}}\n{}\n```"


def test_a_cell_that_writes_files_runs_once_per_save(site):
    code = "import time, helper\nopen('run.log', 'a').write(f'{time.time()}\\n')\n"
    code += "print('value', helper.VALUE + N)"
    site.write("content/_posts/job/helper.py", "VALUE = 10\n")
    site.post("job", CELL.format(code.replace("N", "1")))
    log = site.root / "content/_posts/job/run.log"
    with Preview(site.root, "-p", 0) as preview:
        preview.wait_for("/job/", "value 11")
        site.post("job", CELL.format(code.replace("N", "2")))
        preview.wait_for("/job/", "value 12")
        site.write("content/_posts/job/helper.py", "VALUE = 20\n")
        preview.wait_for("/job/", "value 22")
        site.post("job", "New prose.\n\n" + CELL.format(code.replace("N", "2")))
        assert "value 22" in preview.wait_for("/job/", "New prose.")
        for _ in range(10):
            time.sleep(0.1)
            preview.get("/job/")
        assert len(log.read_text().split()) == len(preview.runs()) == 3


def test_follows_data_and_includes_outside_the_sources(site):
    site.write("data/scores.csv", "1")
    site.write("parts/note.md", "Old note.")
    cell = CELL.format("print('score', open('../../data/scores.csv').read())")
    site.post("a", f"{{{{< include /parts/note.md >}}}}\n\n{cell}")
    with Preview(site.root, "-p", 0) as preview:
        assert "Old note." in preview.wait_for("/a/", "score 1")
        site.write("data/scores.csv", "2")
        preview.wait_for("/a/", "score 2")
        site.write("parts/note.md", "New note.")
        preview.wait_for("/a/", "New note.")


def test_a_save_during_a_run_supersedes_it(site):
    site.post("a", CELL.format("import time\nopen('started', 'w')\ntime.sleep(9999)"))
    with Preview(site.root, "-p", 0) as preview:
        preview.get("/a/")
        wait_until((site.root / "content/_posts/started").exists)
        site.post("a", CELL.format("print('answer', 6 * 7)"))
        preview.wait_for("/a/", "answer 42")


def test_data_saved_during_a_run_is_not_lost(site):
    code = "import os, time\nseen = open('n.txt').read()\nopen('started', 'w')\n"
    code += "while not os.path.exists('g' + 'o'): time.sleep(0.02)\nprint('saw', seen)"
    site.write("content/_posts/n.txt", "1")
    site.post("a", CELL.format(code))
    with Preview(site.root, "-p", 0) as preview:
        preview.get("/a/")
        wait_until((site.root / "content/_posts/started").exists)
        site.write("content/_posts/n.txt", "2")
        site.write("content/_posts/go", "")
        preview.wait_for("/a/", "saw 2")


def test_files_come_go_and_are_saved_by_rename(site):
    post = site.post("a", "One.")
    with Preview(site.root, "-p", 0) as preview:
        preview.wait_for("/a/", "One.")
        site.write("content/_posts/.a.md.tmp", post.read_text().replace("One.", "Two.")).replace(post)
        preview.wait_for("/a/", "Two.")
        site.post("series/b", "Added.", tags="fresh")
        preview.wait_for("/tags/fresh/", "/series/b/")
        shutil.move(site.root / "content/_posts/series", site.root / "elsewhere")
        wait_until(lambda: preview.get("/series/b/").status == 404)
        site.write("theme/post.html", "Own template for {{ post.title }}")
        preview.wait_for("/a/", "Own template for a")
        shutil.rmtree(site.root / "theme")
        preview.wait_for("/a/", "Two.")
        site.configure(title="Renamed")
        preview.wait_for("/", "Renamed")
