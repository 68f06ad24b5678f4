"""The owner's console: pages that only translate to `Memory`."""

from starlette.routing import Route

from memfabric.web.console import (
    connections,
    editing,
    listing,
    purging,
    reading,
    status,
    timeline,
    uploading,
)
from memfabric.web.console.door import Door


def routes(door: Door) -> list[Route]:
    return [
        *door.routes(),
        door.page("/", get=listing.topics),
        door.page("/archive", get=listing.archive),
        door.page("/memory/{name:path}", get=reading.file, post=editing.add_or_pin),
        door.page("/entry/{name:path}", get=editing.entry, post=editing.save_entry),
        door.page("/edit/{name:path}", get=editing.file, post=editing.save_file),
        door.page("/delete/{name:path}", post=editing.delete),
        door.page("/rules", get=reading.rules, post=editing.add_rule),
        door.page("/rules/edit", get=editing.rules, post=editing.save_rules),
        door.page("/history", get=timeline.changes),
        door.page("/history/{number}", get=timeline.change, post=timeline.undo),
        door.page("/status", get=status.status),
        door.page("/connect", get=connections.how_to_connect),
        door.page("/connections", get=connections.connections, post=connections.make_token),
        door.page("/connections/{number}", post=connections.revoke),
        door.page("/import", get=uploading.page),
        door.page("/import/room", get=uploading.room),
        door.route("/import/file", uploading.receive, max_body_size=uploading.LARGEST_REQUEST),
        door.page("/import/undo", post=timeline.undo_import),
        door.page("/backup", get=status.backup),
        door.page("/purge", get=purging.choose, post=purging.purge, erases=True),
        door.page("/history/{number}/purge", get=purging.purge_change, post=purging.purge_change, erases=True),
    ]
