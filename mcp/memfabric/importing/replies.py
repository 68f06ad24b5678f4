"""What an import did, for a terminal."""

from collections import defaultdict

from memfabric.importing.results import ImportReport, ImportUndone
from memfabric.topics.replies.phrasing import counted, some


def report_lines(report: ImportReport) -> list[str]:
    files = {
        "new topic": report.topics_created,
        "existing topic": report.topics_extended,
        "new archive file": report.archive_files_created,
        "existing archive file": report.archive_files_extended,
    }
    places = ", ".join(counted(count, kind) for kind, count in files.items() if count)
    added = f"{counted(report.entries_added, 'entry')} in {places}" if places else "nothing"
    added += f", under {report.folder}" if places and report.folder else ""
    lines = [f"Read as: {report.format}.", f"{'Would add' if report.dry_run else 'Added'} {added}."]
    if report.updated:
        lines.append(f"{'Would update' if report.dry_run else 'Updated'} from the source: {some(report.updated, 10)}.")
    if report.entries_known:
        lines.append(f"Known already: {counted(report.entries_known, 'entry')}.")
    lines += report.notices
    by_reason = defaultdict(list)
    for skip in report.skipped:
        by_reason[skip.reason].append(skip.what)
    if by_reason:
        lines.append(f"Skipped {len(report.skipped):,}:")
    for reason, things in by_reason.items():
        names_it = len(things) == 1 and reason.startswith(f"{things[0]} ")
        lines.append(f"  {reason}" if names_it else f"  {some(things, 10)}: {reason}")
    if any(len(things) > 10 for things in by_reason.values()):
        lines.append("  --json names them all.")
    if report.flattened and report.topics_created:
        lines.append("The source's folders are flattened. To keep them, import with --into FOLDER instead.")
    if report.chats_to_digest and not report.dry_run:
        chats = counted(report.chats_to_digest, "chat")
        lines.append(f"Not digested yet: {chats}. Ask your AI to digest them into topics, or run its `digest` prompt.")
    if report.id:
        lines.append(f"To take it all back: memfabric undo --import {report.id}")
    return [*lines, "This was a dry run: nothing was changed."] if report.dry_run else lines


def undone(result: ImportUndone) -> str:
    lines = [f"Took back import {result.id} in {counted(len(result.files), 'file')}."]
    if result.kept_in:
        lines.append(f"Entries added since then stay in {some(result.kept_in, 20)}.")
    return "\n".join([*lines, *(f"Not taken back: {each.what}. {each.reason}" for each in result.left)])
