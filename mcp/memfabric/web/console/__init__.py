"""The owner's console: pages that only translate to `Memory`."""

from starlette.routing import Route

from memfabric.store.limits import MAX_UPLOAD_BYTES
from memfabric.web.console import (
    connections,
    editing,
    entries,
    forgetting,
    home,
    listing,
    organizing,
    reading,
    status,
    timeline,
    transfers,
)
from memfabric.web.console.router import ConsoleRouter, Endpoint


def routes(router: ConsoleRouter, download: Endpoint) -> list[Route]:
    return [
        *router.routes(),
        router.page("/", get=home.front, post=home.mark_seen),
        router.page("/coming-up", get=home.coming_up),
        router.page("/retired", get=home.retired_by_reviews),
        router.page("/topics", get=listing.topics),
        router.page("/archive", get=listing.archive),
        router.page("/new", get=listing.new_topic, post=listing.make_topic),
        router.page("/new-folder", get=listing.new_folder, post=listing.make_folder),
        router.page("/memory/{name:path}", get=reading.file, post=entries.add_or_describe),
        router.page("/entry/{name:path}", get=entries.entry, post=entries.save),
        router.page("/edit/{name:path}", get=editing.edit_file, post=editing.edit_file),
        router.page("/delete/{name:path}", post=editing.delete),
        router.page("/organize/{name:path}", get=organizing.choices),
        router.page("/move/{name:path}", get=organizing.entries),
        router.page("/preview/{name:path}", get=organizing.preview_or_do, post=organizing.preview_or_do),
        router.page("/forget", get=forgetting.choose, post=forgetting.choose),
        router.page("/forget/preview", post=forgetting.preview),
        router.page("/forget/forget", post=forgetting.forget),
        router.page("/forget/purge", post=forgetting.purge_ticked, erases=True),
        router.page("/rules", get=editing.rules, post=editing.add_to_rules),
        router.page("/rules/edit", get=editing.edit_rules, post=editing.edit_rules),
        router.page("/history", get=timeline.changes),
        router.page("/history/{number}", get=timeline.change, post=timeline.undo),
        router.page("/deleted", get=timeline.deleted, post=timeline.restore),
        router.page("/status", get=status.status),
        router.page("/conflicts", get=status.list_conflicts, post=status.settle_conflict),
        router.page("/tidy", get=status.tidy, post=status.tidy),
        router.page("/let-in", post=status.let_in),
        router.page("/connect", get=connections.connect),
        router.page("/connections", get=connections.connections, post=connections.make_token),
        router.page("/connections/{number}", get=connections.access, post=connections.revoke),
        router.page("/connections/{number}/access", post=connections.change_access),
        router.page("/sees", get=connections.sees, post=connections.give_rules),
        router.page("/import", get=transfers.import_form),
        router.page("/import/room", get=transfers.room),
        router.script("/import/file", transfers.receive, max_body_size=MAX_UPLOAD_BYTES),
        router.page("/import/undo", post=timeline.undo_import),
        router.page("/backup", get=transfers.backup),
        router.shared("/download", transfers.download, download, after_sign_in="/backup"),
        router.page("/purge", get=forgetting.purge_form, post=forgetting.purge, erases=True),
        router.page("/history/{number}/purge", get=forgetting.purge_change, post=forgetting.purge_change, erases=True),
    ]
