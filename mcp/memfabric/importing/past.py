"""What has become of one chat, topic or note since it was imported, and whether an import may still add to it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from memfabric.importing import origins
from memfabric.importing.batch import Batch
from memfabric.importing.duplicates import Block, fingerprints, not_among
from memfabric.importing.origins import ImportRecord
from memfabric.store.draft import Draft

PURGED = "Text was purged from its file here, so nothing is added to it. --force takes it, purged text included."
DELETED = "Its file was deleted here. --force brings it back."


class Past:
    def __init__(self, batch: Batch, draft: Draft, records: Sequence[ImportRecord], paths: Iterable[str]) -> None:
        """`paths` are files that may hold it without a record, such as the one of its name."""
        self._batch, self._draft, self.records = batch, draft, records
        self.standing = [each for each in records if each.stands and each.paths and batch.to.covers(each.folder)]
        candidates = dict.fromkeys([*paths, *(each.paths[-1] for each in self.standing)])
        self.files = [path for path in candidates if draft.get(path)]  # The last of them takes what is new.

    def obstacle(self, target: str) -> str:
        """Return why nothing may be added to the file at `target`, or "". A forced import clears it for later ones."""
        # A purge counts in whichever folder it was, and also if the import was undone before it.
        last = next((each for each in reversed(self.records) if each.stands or each.is_purged), None)
        seen = {mark for each in self.records if each.stands for mark in each.marks.split()}
        if (last and last.is_purged) or self._batch.marks([target, *self.files]) - seen:
            return PURGED
        return DELETED if self.is_deleted() else ""

    def is_deleted(self) -> bool:
        return not self.files and any(origins.is_deleted(self._batch.view, each.paths[-1]) for each in self.standing)

    def new_among(self, blocks: Sequence[Block]) -> list[Block]:
        """Return the blocks that are in none of the files, and were not brought and then corrected or forgotten."""
        held = sum((fingerprints(file.text) for file in map(self._draft.get, self.files) if file), Counter[str]())
        new = not_among(blocks, held if self.is_deleted() else held | self.brought())
        self._batch.tally.known += len(blocks) - len(new)
        return new

    def brought(self) -> Counter[str]:
        """Return the fingerprints of what imports have brought. Of a fact with an id, only the last wording counts."""
        records = [*(each for each in self.standing if not each.part), *self.parts().values()]
        return Counter(each for record in records for each in record.brought.split())

    def parts(self) -> dict[str, ImportRecord]:
        return {each.part: each for each in self.standing if each.part}
