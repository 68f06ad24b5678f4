"""Where Obsidian and Logseq take a wikilink, by their documented rules. It shares no code with the product."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

_FENCE = re.compile(r"[\s>-]*```[^`]*$")
_WIKILINK = re.compile(r"`[^`]*`|\[\[([^\[\]|#\s][^\[\]|#]*?)(?:\\?[|#][^\[\]]*)?\]\]")
_PROPERTIES = re.compile(r"---\n(.*?)\n---|((?:[- \t]*[\w-]+:: .*?(?:\n|\Z))+)", re.S)


def followed_links(files: dict[str, bytes]) -> dict[str, list[tuple[str, str | None]]]:
    """For each note, its wikilinks in order: the target as written, and the note that the editor opens."""
    notes = {path: data.decode(errors="replace") for path, data in files.items() if path.endswith(".md")}
    pages = _logseq_pages(notes) if "logseq/config.edn" in files else None
    return {
        path: [
            (target, _in_obsidian(path, target, notes) if pages is None else pages.get(target.strip().lower()))
            for target in _targets(text)
        ]
        for path, text in notes.items()
    }


def _targets(text: str) -> Iterator[str]:
    in_code = False
    for line in text.splitlines():
        if _FENCE.match(line):
            in_code = not in_code
        elif not in_code:
            yield from filter(None, _WIKILINK.findall(line))


def _in_obsidian(source: str, target: str, notes: dict[str, str]) -> str | None:
    wanted, folder = f"/{target.strip().lower().removesuffix('.md')}.md", source.rpartition("/")[0]
    fitting = (path for path in notes if f"/{path.lower()}".endswith(wanted))
    return min(
        fitting,
        key=lambda path: (f"/{path.lower()}" != wanted, not path.startswith(f"{folder}/"), len(path)),
        default=None,
    )


def _logseq_pages(notes: dict[str, str]) -> dict[str, str]:
    titles: dict[str, str] = {}
    aliases: dict[str, str] = {}
    for path, text in notes.items():
        block = _PROPERTIES.match(text)
        properties = dict(re.findall(r"^[- \t]*(title|alias)::? (.*)", block[0] if block else "", re.M))
        filename = unquote(path.rpartition("/")[2].removesuffix(".md")).replace("___", "/")
        titles[properties.get("title", filename).strip(' "').lower()] = path
        aliases |= {each.strip(" []").lower(): path for each in properties.get("alias", "").split(",")}
    return aliases | titles
