"""The owner's console: pages that only translate to `Memory`."""

from starlette.routing import Route

from memfabric.web.console import (
    connecting,
    connections,
    creating,
    editing,
    entries,
    home,
    listing,
    organizing,
    purging,
    reading,
    rules,
    status,
    timeline,
    uploading,
)
from memfabric.web.console.router import ConsoleRouter, Endpoint


def routes(router: ConsoleRouter, download: Endpoint) -> list[Route]:
    return [
        *router.routes(),
        router.page("/", get=home.front, post=home.mark_seen),
        router.page("/topics", get=listing.topics),
        router.page("/archive", get=listing.archive),
        router.page("/new", get=creating.topic, post=creating.make_topic),
        router.page("/new-folder", get=creating.folder, post=creating.make_folder),
        router.page("/memory/{name:path}", get=reading.file, post=entries.add_or_describe),
        router.page("/entry/{name:path}", get=entries.entry, post=entries.save),
        router.page("/edit/{name:path}", get=editing.file, post=editing.save_file),
        router.page("/delete/{name:path}", post=editing.delete),
        router.page("/organize/{name:path}", get=organizing.choices),
        router.page("/move/{name:path}", get=organizing.entries),
        router.page("/preview/{name:path}", get=organizing.preview_or_do, post=organizing.preview_or_do),
        router.page("/rules", get=rules.rules, post=rules.add),
        router.page("/rules/edit", get=rules.edit, post=rules.save),
        router.page("/history", get=timeline.changes),
        router.page("/history/{number}", get=timeline.change, post=timeline.undo),
        router.page("/deleted", get=timeline.deleted, post=timeline.restore),
        router.page("/status", get=status.status),
        router.page("/tidy", get=status.tidy, post=status.tidy),
        router.page("/let-in", post=status.let_in),
        router.page("/connect", get=connecting.steps),
        router.page("/connections", get=connections.connections, post=connections.make_token),
        router.page("/connections/{number}", get=connections.access, post=connections.revoke),
        router.page("/connections/{number}/access", post=connections.change_access),
        router.page("/sees", get=connections.sees, post=connections.give_rules),
        router.page("/import", get=uploading.page),
        router.page("/import/room", get=uploading.room),
        router.route("/import/file", uploading.receive, max_body_size=uploading.LARGEST_REQUEST),
        router.page("/import/undo", post=timeline.undo_import),
        router.page("/backup", get=status.backup),
        router.shared("/download", status.download, download, after_sign_in="/backup"),
        router.page("/purge", get=purging.choose, post=purging.purge, erases=True),
        router.page("/history/{number}/purge", get=purging.purge_change, post=purging.purge_change, erases=True),
    ]
