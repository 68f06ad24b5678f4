"""Erasing a file, with its past under every name that it has had."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from memfabric.errors import NotFound
from memfabric.markdown import identity, names
from memfabric.markdown.parts import all_items
from memfabric.purge import leftovers
from memfabric.purge.erasing import Past, Stretch
from memfabric.purge.results import Doomed, Purged, PurgePreview
from memfabric.view.view import View

# In SQLite's rows and indexes, a path follows a small number.
_STORED_PATH = re.compile(rb"(?<![^\x00-\x1f])[^\x00-\x1f]{1,300}?\.md", re.I)


def preview(view: View, name: str) -> PurgePreview:
    erasing = view.erasing
    view.refresh(force=True)
    living, paths = _meant(view, name)
    stretches = erasing.look(lambda past: past.of_files(paths))
    texts = erasing.look(lambda past: {path: past.last_text(Stretch(path)) for path in paths})
    entries = (
        Doomed(names.label(path), item.date, item.content, is_current=path == living)
        for path, text in texts.items()
        for item in all_items(text)
        if item.content and item.kind not in ("title", "field")
    )
    return PurgePreview(tuple(entries), *_names(name, paths, stretches), is_current=bool(living))


def purge(view: View, name: str) -> Purged:
    erasing = view.erasing
    with erasing.alone():
        try:
            living, paths = _meant(view, name)
        except NotFound:
            if not view.history.set_aside():
                erasing.scrub()  # An earlier purge may have failed at this last step.
            raise
        for file in view.history.set_aside():  # First, so that nothing keeps a second attempt from that last step.
            file.unlink()
        view.history.notice([living] if living else [])
        stretches = erasing.look(lambda past: past.of_files(paths))
        view.sync.note_purge({each.path for each in stretches})

        def erase(past: Past) -> set[str]:
            said = set().union(*(identity.statements(past.last_text(each)) for each in stretches))
            past.erase(stretches)
            for path in paths:
                past.forget_copy(path)
            if living:  # Last, so that the file does not go unless its history can.
                erasing.delete(living)
            return said

        said = erasing.rewrite({each.path for each in stretches}, None, erase)
        erasing.record()
        erasing.scrub()
        spared = leftovers.of_lines(view, said)
    files, earlier = _names(name, paths, stretches)
    return Purged(files, len(files + earlier), tuple(spared), earlier_names=earlier)


def erase_past(view: View, paths: Collection[str]) -> None:
    """Keep these files as they are now, and nothing of what they were. Of one that is gone, that includes its name."""
    erasing = view.erasing
    with erasing.alone():
        view.history.notice(paths)
        if paths and (known := erasing.look(lambda past: sorted(set(past.paths()).intersection(paths)))):
            stretches = erasing.look(lambda past: past.of_files(known))
            erasing.rewrite({each.path for each in stretches}, None, lambda past: past.erase(stretches))
            erasing.scrub()


def _meant(view: View, name: str) -> tuple[str | None, list[str]]:
    """The file that has a name now, and every path that has had it, those of ignored files too."""
    known = view.history.paths_named(name, among=view.erasing.look(Past.paths))
    # A deleted twin's exact name must not reach the file that has the name to itself now.
    living = None if known == [name] and not view.files.exists(name) else view.files.find(name)
    existing = set(view.files.paths(archive=True)) | set(view.files.rules_paths())
    paths = sorted({path for path in known if path not in existing} | ({living} if living else set()))
    if not paths and not any(_has_name(file, name) for file in view.history.set_aside()):
        raise NotFound(f"Neither the memory nor its history has a file named {name!r}. Check the name.")
    return living, paths


def _names(name: str, paths: Sequence[str], stretches: Sequence[Stretch]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those of the files, and the earlier ones."""
    files = set(map(names.label, paths or [name]))
    return tuple(sorted(files)), tuple(sorted({names.label(each.path) for each in stretches} - files))


def _has_name(damaged_history: Path, name: str) -> bool:
    paths = set(_STORED_PATH.findall(damaged_history.read_bytes())) - {names.RULES.encode()}
    return names.fold(name) in {names.fold(path.decode(errors="replace")) for path in paths} - {""}
