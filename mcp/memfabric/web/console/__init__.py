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
from memfabric.web.console.router import Door, Endpoint


def routes(door: Door, download: Endpoint) -> list[Route]:
    return [
        *door.routes(),
        door.page("/", get=home.front, post=home.mark_seen),
        door.page("/topics", get=listing.topics),
        door.page("/archive", get=listing.archive),
        door.page("/new", get=creating.topic, post=creating.make_topic),
        door.page("/new-folder", get=creating.folder, post=creating.make_folder),
        door.page("/memory/{name:path}", get=reading.file, post=entries.add_or_describe),
        door.page("/entry/{name:path}", get=entries.entry, post=entries.save),
        door.page("/edit/{name:path}", get=editing.file, post=editing.save_file),
        door.page("/delete/{name:path}", post=editing.delete),
        door.page("/organize/{name:path}", get=organizing.choices),
        door.page("/move/{name:path}", get=organizing.entries),
        door.page("/preview/{name:path}", get=organizing.preview_or_do, post=organizing.preview_or_do),
        door.page("/rules", get=rules.rules, post=rules.add),
        door.page("/rules/edit", get=rules.edit, post=rules.save),
        door.page("/history", get=timeline.changes),
        door.page("/history/{number}", get=timeline.change, post=timeline.undo),
        door.page("/deleted", get=timeline.deleted, post=timeline.restore),
        door.page("/status", get=status.status),
        door.page("/tidy", get=status.tidy, post=status.tidy),
        door.page("/let-in", post=status.let_in),
        door.page("/connect", get=connecting.steps),
        door.page("/connections", get=connections.connections, post=connections.make_token),
        door.page("/connections/{number}", get=connections.access, post=connections.revoke),
        door.page("/connections/{number}/access", post=connections.change_access),
        door.page("/sees", get=connections.sees),
        door.page("/import", get=uploading.page),
        door.page("/import/room", get=uploading.room),
        door.route("/import/file", uploading.receive, max_body_size=uploading.LARGEST_REQUEST),
        door.page("/import/undo", post=timeline.undo_import),
        door.page("/backup", get=status.backup),
        door.shared("/download", status.download, download, after_sign_in="/backup"),
        door.page("/purge", get=purging.choose, post=purging.purge, erases=True),
        door.page("/history/{number}/purge", get=purging.purge_change, post=purging.purge_change, erases=True),
    ]
