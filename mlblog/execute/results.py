"""Stored results: keeping them, and saying whether they may be used again."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from mlblog.cache import Store, digest
from mlblog.errors import Problem, SiteError
from mlblog.execute import notices
from mlblog.execute.contents import Contents
from mlblog.execute.environments import warn_of_missing_kernel
from mlblog.execute.evidence import UNSETTLED, Change, Evidence
from mlblog.execute.packages import Package, Packages
from mlblog.execute.run import NO_RESULT, Run, Stale, is_env_file
from mlblog.execute.variables import cell_variables, find_secret
from mlblog.model.cells import Needs, Program
from mlblog.runtime.values import CellResult

if TYPE_CHECKING:
    from mlblog.execute.freeze import Freezer, Frozen
    from mlblog.execute.observations import Observations


class StoredRun(Struct, frozen=True):
    """A successful run, with all that produced it."""

    code: str
    runner: str  # a hash of the code that runs cells
    results: tuple[CellResult, ...]
    digest: str
    evidence: Evidence
    needs: Needs
    packages: dict[str, Package]
    missing_modules: tuple[str, ...]  # that the post tried to import
    variables: dict[str, str]  # a seal for each that it read
    days: dict[str, str]  # the day in each calendar that it asked
    effect: str  # what it does that cannot be tracked


class Policy(Struct, frozen=True):
    """What the command at hand may do."""

    is_preview: bool = False
    may_run: bool = True
    may_freeze: bool = True
    scrub: Callable[[bytes], bytes] = bytes  # takes out of an output what must not be committed


def code_keys(program: Program) -> list[str]:
    """Item `n` stands for the first `n` cells. Where they stand in the prose is no part of it."""
    keys = [digest(program.folder, program.options.depends, program.options.environment)]
    for cell in program.cells:
        runs = cell.language == "python"
        keys.append(digest(keys[-1], structs.replace(cell, path="", line=0) if runs else None))
    return keys


class RunStore:
    def __init__(self, root: str, store: Store, policy: Policy) -> None:
        self._root, self._store, self._policy = root, store, policy
        self._ran_here: set[str] = set()

    @cached_property
    def runner(self) -> str:
        package = Path(__file__).parents[1]
        sources = sorted([*package.glob("execute/**/*.py"), *package.glob("runtime/**/*.py")])
        return digest(*map(Path.read_bytes, sources))

    @cached_property
    def freezer(self) -> "Freezer":
        from mlblog.execute.freeze import Freezer

        return Freezer(self._root, self._store, self._policy.scrub)

    def check(self, program: Program, packages: Packages | None) -> Run | Stale:
        """`packages` is None if the post's environment has not been made on this machine."""
        contents = Contents(self._store, program.source)
        try:
            checked = self._check(program, packages, contents)
        except SiteError as error:
            return Run((), digest(()), (), error.problems)
        finally:
            contents.save()
        if isinstance(checked, Run):
            return _with_warnings(program, checked)
        return checked

    def keep(
        self,
        program: Program,
        results: Sequence[CellResult],
        observations: "Observations",
        modules: Collection[str],
        packages: Packages,
    ) -> Run:
        """Store a successful run. `modules` are those that it had loaded at its end."""
        from mlblog.execute.masking import from_root
        from mlblog.execute.seals import seal

        contents = Contents(self._store, program.source)
        modules = {name.partition(".")[0] for name in modules}
        loaded, unlisted = packages.behind(modules | observations.child_imports, observations.installed)
        evidence = observations.conclude(contents, unlisted)
        providers = packages.providers(observations.imports)
        requirements = packages.requirements(loaded, providers.values())
        needs = Needs(
            {name: package.version for name, package in loaded.items()},
            providers,
            requirements,
            any(os.path.isabs(path) and from_root(path, self._root) for path in evidence.read)
            or not all(map(packages.is_from_index, requirements)),
            bool(observations.variables) or any(map(is_env_file, evidence.read)),
        )
        stored = StoredRun(
            code_keys(program)[-1],
            self.runner,
            tuple(results),
            digest(results),
            evidence,
            needs,
            loaded,
            packages.not_installed(observations.imports.difference(modules)),
            {name: seal(name, observations.variables_at_start) for name in sorted(observations.variables)},
            {calendar: observations.days_at_start[calendar] for calendar in sorted(observations.calendars)},
            observations.effect,
        )
        self._store.put("execute", program.source, "", stored)
        if self._policy.is_preview:
            self._ran_here.add(program.source)
        run = self._publish(program, stored, contents)
        contents.save()
        return _with_warnings(program, run)

    def failure(
        self, program: Program, results: Sequence[CellResult], observations: "Observations", problem: Problem
    ) -> Run:
        evidence = observations.conclude(Contents(self._store, program.source))
        return Run(tuple(results), digest(results), evidence.inputs(self._root), (problem,), evidence)

    def can_run(self, program: Program) -> bool:
        return self._policy.may_run and any(cell.language == "python" for cell in program.cells)

    def changes(self, source: str, evidence: Evidence) -> list[Change]:
        return list(evidence.changes(self._root, Contents(self._store, source)))

    def written_before(self, program: Program) -> set[str]:
        """The files that were written, or changed under the post, when it last ran."""
        evidence = self.last_evidence(program)
        return {
            *evidence.written,
            *(path for path, content in evidence.files.items() if content == UNSETTLED),
        }

    def last_evidence(self, program: Program) -> Evidence:
        stored = self._stored(program)
        return stored.evidence if stored else Evidence()

    def _stored(self, program: Program) -> StoredRun | None:
        return self._store.get("execute", program.source, "", StoredRun)

    def _check(self, program: Program, packages: Packages | None, contents: Contents) -> Run | Stale:
        """Frozen results come first, then those of this machine's last run."""
        can_run = self.can_run(program)
        stored = self._stored(program)
        evidence = stored.evidence if stored else Evidence()
        reason, outdated = "", None
        if stored and stored.code != code_keys(program)[-1]:
            stored, reason = None, "its code changed"
        if frozen := self._frozen(program, can_run, has_run_here=stored is not None):
            outdated, reason = self._thaw(program, frozen, stored, contents)
            if outdated and not reason:
                return self._saved(program, frozen, outdated)
            evidence = outdated.evidence if outdated and not stored else evidence
        if stored:
            if not (why := self._why_stale(program, stored, packages, contents)):
                return self._publish(program, stored, contents)
            outdated, reason = self._as_run(stored), reason or why
        if can_run:
            return Stale(reason or "first run", evidence)
        # Results of the same code are shown though their inputs have changed; those of other code never.
        if outdated:
            return self._refused(program, outdated) or _with_problems(
                outdated, notices.not_run(program, reason)
            )
        results = (NO_RESULT,) * len(program.cells)
        return Run(results, digest(results), (), tuple(notices.not_run(program, None)))

    def _frozen(self, program: Program, can_run: bool, has_run_here: bool) -> "Frozen | None":
        if can_run and not (_is_frozen(program) or os.path.isdir(os.path.join(self._root, "_freeze"))):
            return None
        frozen = self.freezer.read(program)
        if not has_run_here:
            frozen = self.freezer.from_quarto(program, frozen, may_guess=not can_run)
        elif frozen and frozen.quarto:
            return None  # it has since been run with --refresh
        if frozen and not (_is_frozen(program) or frozen.quarto or not can_run):
            if frozen.results:  # unused, but it may hold what has since been hidden
                self._save(program, frozen)
            return None
        return frozen

    def _thaw(
        self, program: Program, frozen: "Frozen", stored: StoredRun | None, contents: Contents
    ) -> tuple[Run | None, str]:
        """The frozen run, if it is of this code; and why it may not be used, if so."""
        from mlblog.execute.freeze import shown_only
        from mlblog.execute.masking import Masks

        if not frozen.results:
            return None, "its code changed"
        results = shown_only(program, frozen.results)
        evidence = Masks(self._root).reveal(frozen.inputs, contents)
        run = Run(results, digest(results), evidence.inputs(self._root), (), evidence, frozen.needs)
        for index, cell in enumerate(program.cells):
            is_missing = not results[index].runs and index not in program.unshown
            if is_missing and cell.language == "python" and not frozen.is_doubtful:
                return run, "a cell that was hidden is now shown"
        change = next(evidence.changes(self._root, contents, is_frozen=True), None)
        if not change and stored and shown_only(program, stored.results) == results:
            # It ran here, so we know what it wrote, and can tell if another post has replaced that.
            products = Evidence(stored.evidence.products()).changes(self._root, contents)
            change = next((each for each in products if os.path.exists(each.path)), None)
        return run, change.reason if change else ""

    def _saved(self, program: Program, frozen: "Frozen", run: Run) -> Run:
        if frozen.is_doubtful:
            run = _with_problems(run, [notices.not_compared(program)])
        return self._refused(program, run) or _with_problems(run, self._save(program, frozen))

    def _refused(self, program: Program, run: Run) -> Run | None:
        """A run that would show a secret has failed."""
        if secret := find_secret(self._root, program, run.results):
            inputs = (*run.inputs, os.path.join(self._root, ".env"))
            return Run((), digest(()), inputs, (secret,), run.evidence)
        return None

    def _save(self, program: Program, frozen: "Frozen") -> tuple[Problem, ...]:
        if frozen.is_saved or frozen.is_doubtful or not self._may_freeze(program):
            return ()
        return self.freezer.write(program, frozen)

    def _may_freeze(self, program: Program) -> bool:
        return self._policy.may_freeze and not self._policy.is_preview and not program.is_private

    def _publish(self, program: Program, stored: StoredRun, contents: Contents) -> Run:
        run = self._as_run(stored)
        if not (_is_frozen(program) and self._may_freeze(program)):
            return self._refused(program, run) or run
        from mlblog.execute.freeze import Frozen, code_key
        from mlblog.execute.masking import Masks, portable

        inputs = Masks(self._root).mask(portable(stored.evidence, self._root, contents))
        return self._saved(program, Frozen(code_key(program), stored.results, inputs, stored.needs), run)

    def _as_run(self, stored: StoredRun) -> Run:
        inputs = stored.evidence.inputs(self._root)
        if stored.variables:
            inputs += (os.path.join(self._root, ".env"),)
        return Run(stored.results, stored.digest, inputs, (), stored.evidence, stored.needs)

    def _why_stale(
        self, program: Program, stored: StoredRun, packages: Packages | None, contents: Contents
    ) -> str | None:
        if stored.runner != self.runner:
            return "mlblog changed"
        if packages and (upgrade := packages.first_change(stored.packages)):
            return upgrade
        if change := next(stored.evidence.changes(self._root, contents), None):
            return change.reason
        if packages and (
            added := {*stored.missing_modules} - {*packages.not_installed(stored.missing_modules)}
        ):
            return f"{min(added)} was installed"
        if program.options.cache or _is_frozen(program):
            return None
        if stored.variables:
            from mlblog.execute import seals

            if reason := seals.first_change(stored.variables, cell_variables(self._root)):
                return reason
        if stored.days:
            from mlblog.runtime.clock import day

            if any(day(calendar) != then for calendar, then in stored.days.items()):
                return "the date changed"
        if program.source in self._ran_here or not self._policy.may_run:
            return None
        return "it sets cache: false" if program.options.cache is False else stored.effect or None


def _with_warnings(program: Program, run: Run) -> Run:
    return _with_problems(
        run, (*warn_of_missing_kernel(program), *notices.other_language(program, run.results))
    )


def _with_problems(run: Run, problems: Iterable[Problem]) -> Run:
    return structs.replace(run, problems=(*run.problems, *problems))


def _is_frozen(program: Program) -> bool:
    return program.options.freeze and program.options.cache is not False
