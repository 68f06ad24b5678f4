"""Memory text as HTML. Models write it after reading the web, so it can run, load and hide nothing.

Lists, tables, headings and code blocks are laid out. Within a line every character stays, markup included: no parser
can tell the stars of emphasis from those in a password.
"""

import html
import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from memfabric.markdown import links
from memfabric.markdown.document import Entry
from memfabric.markdown.header import properties
from memfabric.search import words
from memfabric.search.excerpts import around_match, words_for
from memfabric.search.results import HEADER, Matches
from memfabric.topics.files import File
from memfabric.web.places import file_url

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore
    from markdown_it.token import Token

# For a link: the name of the note that it is to, and whether that exists. None if it is to anything else.
Resolver = Callable[[links.Link], tuple[str, bool] | None]

_DEEPEST = 20
_SIGN = Markup('<span class="sign">{}</span>')
_LINK = Markup('<a href="{}">{}</a>')
_BROKEN_LINK = Markup('<a class="broken" href="{}" title="No file has this name">{}</a>')
_INLINE = re.compile(
    r"(?P<code>`[^`\n]+`)"
    r'|(?P<url>https?://[^\s<>"`]+)'
    r"|(?<![\w*])(?P<strong>\*\*[^\s*][^*\n]{0,500}\*\*)(?![\w*])"
    r"|(?<![\w*])(?P<em>\*[^\s*][^*\n]{0,500}\*)(?![\w*])"
    r"|\["
)
_SIGN_LENGTHS = {"code": 1, "em": 1, "strong": 2}
_WORD = re.compile(rf"[^\s\ufeff{re.escape(string.punctuation)}]+")
# Unicode's tag characters mirror ASCII and have no glyphs. Their one honest use is in three British flags.
_TAGS = "[\U000e0020-\U000e007e]"
_FLAG = f"\U0001f3f4\U000e0067\U000e0062{_TAGS}{{3}}\U000e007f"
_INVISIBLE = re.compile(f"(?s)<textarea.*?</textarea>|<[^>]*>|{_FLAG}|({_TAGS}+)")
_EXCERPT = 320
_SEARCHED_WORD = r"[^\s!-/:-@\[-`{-~‘-‟…]+"


def render(text: str, resolve: Resolver = lambda link: None) -> Markup:
    page = _parser().render(text, {"resolve": resolve})
    # Markdown drops a row's extra cells, what is nested too deeply, and the backslash before a bar in a cell.
    shown = html.unescape(re.sub(r"<[^>]*>", "", page))
    if leaves_out(text, shown) or text.count("\\") > shown.count("\\"):
        return Markup("<pre>{}</pre>").format(text)
    return Markup(page)


def line(text: str, resolve: Resolver = lambda link: None) -> Markup:
    """Return the text, character for character, with its links made to work and its markup styled."""
    return Markup().join(_pieces(text, resolve))


def resolver(file: File, targets: Mapping[str, str]) -> Resolver:
    """Make a resolver from what `link_targets` gives. A link to an attachment is neither there nor broken."""

    def resolve(link: links.Link) -> tuple[str, bool] | None:
        if link.file in targets:
            return targets[link.file], True
        return (link.name, False) if link.name in file.broken_links else None

    return resolve


def _pieces(text: str, resolve: Resolver) -> Iterator[str]:
    position = 0
    while found := _INLINE.search(text, position):
        yield text[position : found.start()]
        if found.lastgroup == "url":
            written = _address(text, found)
            yield _LINK.format(written, written)
        elif tag := found.lastgroup:
            written, length = found[0], _SIGN_LENGTHS[tag]
            sign, inner = _SIGN.format(written[:length]), written[length:-length]
            yield Markup("{0}<{1}>{2}</{1}>{0}").format(sign, tag, inner if tag == "code" else line(inner, resolve))
        elif (link := links.link_at(text, found.start(), len(text))) and (note := resolve(link)):
            written, (name, exists) = link.match[0], note
            yield _note_link(written, _LINK if exists else _BROKEN_LINK, name)
        else:
            yield (written := found[0])
        position = found.start() + len(written)
    yield text[position:]


def _note_link(written: str, form: Markup, name: str) -> Markup:
    if written.startswith("[["):
        return _SIGN.format("[[") + form.format(file_url(name), written[2:-2]) + _SIGN.format("]]")
    return form.format(file_url(name), written)


def _address(text: str, found: re.Match[str]) -> str:
    """Return a web address, without the punctuation and the closing bracket of the sentence around it."""
    address, before = found[0].rstrip(".,:;!?'*"), text[max(0, found.start() - 500) : found.start()]
    for opening, closing in "()", "[]":
        if before.count(opening) > before.count(closing) and address.count(closing) > address.count(opening):
            address = address.rpartition(closing)[0].rstrip(".,:;!?'*")
    return address


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Many servers never show a page.

    parser = MarkdownIt("zero", {"maxNesting": _DEEPEST}).enable(["list", "table", "heading", "fence"])
    parser.core.ruler.at("inline", _inline)
    parser.add_render_rule("fence", _fence_with_info)
    parser.add_render_rule("list_item_open", _item_with_marker)
    return parser


def _inline(state: "StateCore") -> None:
    from markdown_it.token import Token

    for block in state.tokens:
        block.attrs.pop("style", None)  # A column's alignment, which the CSP would refuse.
        if block.type == "inline":
            shown = Markup('<span class="stored">{}</span>').format(line(block.content, state.env["resolve"]))
            block.children = [Token("html_inline", "", 0, content=str(shown))]


def _item_with_marker(renderer: object, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    """Open a list's item, and keep its marker as text, since `+ 44 20` and `- 5 °C` are no lists."""
    return f"<li>{_SIGN.format(f'{tokens[index].info}{tokens[index].markup} ')}"


def _fence_with_info(renderer: object, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    fence = tokens[index]
    info = Markup('<span class="muted">{}</span>\n').format(fence.info.strip()) if fence.info.strip() else ""
    return str(Markup("<pre>{}<code>{}</code></pre>\n").format(info, fence.content))


def leaves_out(source: str, *shown: object) -> bool:
    """Tell whether the source has any word more often than what is shown for it."""
    return bool(Counter(_WORD.findall(source)) - Counter(_WORD.findall(" ".join(map(str, shown)))))


def reveal(page: str) -> str:
    """Return the page with its invisible words spelled out, except in what a form would send back."""

    def spell(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        return f"[invisible: {html.escape(''.join(chr(ord(tag) & 0x7F) for tag in found[1]))}]"

    return _INVISIBLE.sub(spell, page) if re.search(_TAGS, page) else page


def _readable(entry: Entry, terms: Mapping[str, float]) -> str:
    """Return what a hit says. One in a file's header gives the matching properties, without YAML's punctuation."""
    if entry.label != HEADER or entry.has_heading:
        return entry.content
    found = properties(f"---\n{entry.text}\n---\n")
    lines = [f"{key}: {', '.join(values)}" for key, values in found.items() if values]
    matching = [line for line in lines if any(term in terms for term in words.terms(line))]
    return " · ".join(matching or lines).replace("[[", "").replace("]]", "") or entry.text


def hits_by_file(found: Matches) -> dict[str, list[tuple[Entry, Markup]]]:
    """Return each file's hits, with the part of each that matched and its matching words marked."""
    by_file = defaultdict(list)
    for hit in found.hits:
        by_file[hit.name].append((hit.entry, _highlighted(hit.entry, found.terms)))
    return by_file


def _highlighted(entry: Entry, terms: Mapping[str, float]) -> Markup:
    text = around_match(_readable(entry, terms)[:100_000], terms, _EXCERPT)
    unspaced = sorted(filter(words.is_unspaced, terms), key=len, reverse=True)
    # Without spaces to go by, the terms themselves are the words.
    pieces = re.split(f"({'|'.join(map(re.escape, unspaced))})", text) if unspaced else [text]

    matching = {*unspaced, *words_for(text, terms)}

    def marked(word: str) -> Markup:
        is_match = word in matching or any(term in terms for term in words.terms(word))
        return Markup("<mark>{}</mark>" if is_match else "{}").format(word)

    return Markup().join(marked(word) for piece in pieces for word in re.split(f"({_SEARCHED_WORD})", piece))
