"""What an import did, and how a terminal says it."""

from collections import defaultdict
from dataclasses import dataclass

from memfabric.importing.sources import Skip
from memfabric.topics.phrasing import counted, some

_MOST_NAMED = 10


@dataclass(frozen=True)
class ImportReport:
    """What an import did or, in a dry run, would do."""

    id: str | None  # For `undo_import`. It is None if nothing was changed.
    format: str
    dry_run: bool
    topics_created: int
    topics_extended: int
    archive_files_created: int
    archive_files_extended: int
    entries_added: int
    entries_known: int  # These were left out because the memory has them, or had them from an earlier import.
    skipped: tuple[Skip, ...]
    notices: tuple[str, ...]
    updated: tuple[str, ...] = ()  # The names of the files in which the source changed or removed something.
    folder: str = ""  # The folder that it went into.
    flattened: bool = False  # The source had folders that were not kept.
    chats_to_digest: int = 0
    attachments: int = 0  # How many files that are not text a backup brought back.
    omitted: tuple[str, ...] = ()  # Sentences on what is never imported from a source of this format.

    @property
    def is_complete(self) -> bool:
        """Tell whether it is certain that nothing of the source was left out."""
        return not (self.skipped or self.notices or self.omitted)


def report_lines(report: ImportReport) -> list[str]:
    lines = [f"Read as: {report.format}.", f"{'Would add' if report.dry_run else 'Added'} {_added(report)}."]
    if report.updated:
        verb = "Would update" if report.dry_run else "Updated"
        lines.append(f"{verb} from the source: {some(report.updated, _MOST_NAMED)}.")
    if report.entries_known:
        lines.append(f"Known already: {counted(report.entries_known, 'entry')}.")
    lines += [*report.notices, *_skipped(report.skipped), *report.omitted]
    if report.flattened and report.topics_created:
        lines.append("The source's folders are flattened. To keep them, import with --into FOLDER instead.")
    if report.chats_to_digest and not report.dry_run:
        chats = counted(report.chats_to_digest, "chat")
        lines.append(f"Not digested yet: {chats}. Ask your AI to digest them into topics, or run its `digest` prompt.")
    if report.id:
        lines.append(f"To take it back: memfabric undo --import {report.id}")
    if report.dry_run:
        lines.append("This was a dry run: nothing was changed.")
    return lines


def _added(report: ImportReport) -> str:
    files = {
        "new topic": report.topics_created,
        "existing topic": report.topics_extended,
        "new archive file": report.archive_files_created,
        "existing archive file": report.archive_files_extended,
    }
    added = []
    if places := ", ".join(counted(count, kind) for kind, count in files.items() if count):
        added.append(f"{counted(report.entries_added, 'entry')} in {places}")
    if report.attachments:
        added.append(counted(report.attachments, "attachment"))
    if not added:
        return "nothing"
    return ", and ".join(added) + (f", under {report.folder}" if report.folder else "")


def _skipped(skipped: tuple[Skip, ...]) -> list[str]:
    by_reason = defaultdict(list)
    for skip in skipped:
        by_reason[skip.reason].append(skip.what)
    lines = [f"Skipped {len(skipped):,}:"] if skipped else []
    for reason, things in by_reason.items():
        names_it = len(things) == 1 and reason.startswith(f"{things[0]} ")
        lines.append(f"  {reason}" if names_it else f"  {some(things, _MOST_NAMED)}: {reason}")
    if any(len(things) > _MOST_NAMED for things in by_reason.values()):
        lines.append("  --json names them all.")
    return lines
