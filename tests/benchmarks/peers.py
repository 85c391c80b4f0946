"""Time mlblog beside other generators on the same blogs, or with --wide, alone over many kinds of work.

Prints Markdown tables. Exits with 1 if a target that must be reached is missed. Runs on Linux and macOS, and
needs npm for Hexo and micromamba for Quarto.
"""

import argparse
import functools
import os
import platform
import sys
import tempfile
from pathlib import Path

import blogs
import features
import generators
import psutil
import real
import wide
from builds import build_cases
from measure import PATIENCE, in_turns, print_table, report_progress, verdict

PEERS = {
    "notes": [generators.HEXO, generators.HUGO, generators.HUGO_WITH_MATHS, generators.PELICAN],
    "real-notes": [generators.HEXO, generators.HUGO, generators.PELICAN],
    "notes-x10": [],
    "plots": [generators.MARKDOWN_EXEC, generators.QUARTO],
    "analyses": [generators.MARKDOWN_EXEC],
    "quarto-sites": [generators.QUARTO],
}
COLD, EDIT = "cold", "after a prose edit"
NOTES_PEERS = [peer.name for peer in PEERS["notes"]]
# Blog, work, what is measured, the peers whose best it is divided by, must reach, go for.
TARGETS = [
    ("plots", COLD, "seconds", ["quarto"], 1 / 15, None),
    ("plots", COLD, "seconds", ["markdown-exec"], 0.55, 0.45),
    ("analyses", COLD, "seconds", ["markdown-exec"], 0.7, 0.5),
    ("plots", EDIT, "seconds", ["markdown-exec", "quarto"], 0.06, 0.04),
    ("notes", COLD, "seconds", ["hexo"], 0.45, 0.35),
    ("real-notes", COLD, "seconds", ["hexo"], 0.45, 0.35),
    ("notes", COLD, "seconds", ["hugo"], None, 0.5),
    ("real-notes", COLD, "seconds", ["hugo"], None, 0.5),
    ("notes", EDIT, "seconds", NOTES_PEERS, 0.12, 0.06),
    ("real-notes", EDIT, "seconds", NOTES_PEERS, 0.12, 0.06),
    ("notes", COLD, "megabytes", ["hexo"], 0.4, 0.25),
]
QUARTO_SITE_LIMITS = 0.05, 0.03


def main():
    options = parse_options()
    memory = psutil.virtual_memory().total / 2**30
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, ", end="")
    print(f"Python {platform.python_version()}. Memory is the peak sum of all processes' resident sets.")
    with tempfile.TemporaryDirectory(prefix="mlblog-benchmark-") as scratch:
        if options.wide:
            return wide.main(generators.MLBLOG.install(options.cache), Path(scratch), options)
        results = compare(Path(scratch), options)
    print_table(
        ["Blog", "Work", "Generator", "Median, s", "Runs", "Peak, MB"],
        [[*case, *result.cells()] for case, result in sorted(results.items())],
    )
    figures = list(judged_figures(results, options))
    print_table(
        ["Target", "mlblog", "Must reach", "Go for"],
        [
            [name, f"{value:.3f}", verdict(value, must), verdict(value, aim)]
            for name, value, must, aim in figures
        ],
    )
    return int(any(must and value > must for _, value, must, _ in figures))


def parse_options():
    names = [peer.name for peers in PEERS.values() for peer in peers]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mlblog-peers"
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--blogs", nargs="+", choices=PEERS, default=list(PEERS))
    add("--peers", nargs="*", choices=names, default=names, help="with no name, mlblog runs alone")
    add("--repeats", type=int, default=5, help=f"timed runs of a case, fewer once they total {PATIENCE} s")
    add("--notes", type=int, default=1000, help="posts in the Notes blog (%(default)s)")
    add("--plots", type=int, default=20, help="posts in the Plots and Analyses blogs (%(default)s)")
    add("--hexo-blogs", type=_absolute, help="a folder of Hexo blogs' checkouts, whose posts make real-notes")
    add("--quarto-sites", type=_absolute, nargs="+", default=[], help="sites that hold all their results")
    add("--cache", type=_absolute, default=cache, help="where programs are installed")
    add("--wide", nargs="*", choices=wide.PARTS, help="time mlblog alone: every part, or those named")
    add(
        "--site", type=Path, action="append", help="with --wide: time a copy of this site, not generated ones"
    )
    add("--features", nargs="+", choices=features.FEATURES, help="with --wide: only these features")
    add("--scale", type=float, default=1, help="with --wide: multiplies the features' sizes")
    add("--asset", type=int, default=300, help="with --wide: megabytes in the large asset (%(default)s)")
    options = parser.parse_args()
    if options.wide == []:
        options.wide = ["commands"] if options.site else ["features"] if options.features else wide.PARTS
    return options


def _absolute(path):
    return Path(path).resolve()


def compare(scratch, options):
    """Results by blog, work and generator."""
    command = functools.cache(lambda install: install(options.cache))
    results = {}
    makers = {
        "notes": lambda: blogs.notes(options.notes),
        "real-notes": lambda: options.hexo_blogs and real.notes(options.hexo_blogs, options.notes),
        "notes-x10": lambda: blogs.notes(10 * options.notes),
        "plots": lambda: blogs.plots(options.plots),
        "analyses": lambda: blogs.analyses(options.plots),
    }
    for blog in options.blogs:
        chosen = [generators.MLBLOG, *(peer for peer in PEERS[blog] if peer.name in options.peers)]
        if blog == "quarto-sites" and options.quarto_sites:
            commands = {generator.name: command(generator.install) for generator in chosen}
            for site in options.quarto_sites:
                timed = real.time_quarto_site(site, scratch, commands, options.repeats)
                results |= {(site.name, COLD, name): result for name, result in timed.items()}
            continue
        if not (posts := blog in makers and makers[blog]()):
            print(f"Not timed, as no checkouts were named: {blog}.")
            continue
        cold, edit = {}, {}
        for generator in chosen:
            root, name = scratch / f"{blog}-{generator.name}", generator.name
            program = command(generator.install)
            generator.lay_out(root, posts, options.cache)
            cold[name], edit[name] = build_cases(generator, program, root, posts)
        for work, cases in [(COLD, cold), (EDIT, edit)]:
            report_progress(f"{blog}: {work}")
            results |= {(blog, work, name): each for name, each in in_turns(cases, options.repeats).items()}
    return results


def judged_figures(results, options):
    """For each target that this run has the results for: its name, mlblog's figure, and the two limits."""
    sites = [(site.name, COLD, "seconds", ["quarto"], *QUARTO_SITE_LIMITS) for site in options.quarto_sites]
    for blog, work, unit, peers, must, aim in TARGETS + sites:
        theirs = [
            (getattr(results[key], unit), peer) for peer in peers if (key := (blog, work, peer)) in results
        ]
        if theirs:
            best, peer = min(theirs)
            name = f"{blog}, {work}: {'time' if unit == 'seconds' else 'memory'} / {peer}'s"
            yield name, getattr(results[blog, work, "mlblog"], unit) / best, must, aim
    if large := results.get(("notes-x10", COLD, "mlblog")):
        if small := results.get(("notes", COLD, "mlblog")):
            yield "notes-x10, cold: time / that of notes", large.seconds / small.seconds, 11, None
        yield "notes-x10, cold: memory in GB", large.megabytes / 1000, 1, None


if __name__ == "__main__":
    sys.exit(main())
