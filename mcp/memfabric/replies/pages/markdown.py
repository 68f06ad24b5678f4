"""Memory text as HTML. Models write it after reading the web, so it can run, load and hide nothing."""

import html
import re
from collections.abc import Collection, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from markupsafe import Markup, escape

from memfabric.markdown import links, names
from memfabric.replies.pages.urls import file_url
from memfabric.replies.pages.visibility import leaves_out

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

_DEEPEST = 20  # A run of open brackets takes time in proportion to this.
_LINK = Markup('<a href="{}">{}</a>')
_BROKEN_LINK = Markup('<a class="broken" href="{}" title="No file has this name">{}</a>')
_ASIDE = Markup(' <span class="muted">({})</span>')
_TAG = re.compile(r'<li value="(\d+)">|<[^>]*>')
_OUTSIDE = re.compile(r"https?://|mailto:", re.I)
_NOTE = re.compile(r"(?:\./)?((?:archive/)?[^:/#?]+\.md)(?:#.*)?", re.I)
_BARE_URL = re.compile(r"""(https?://[^\s<>"]*[^\s<>".,:;!?')\]])""")


def render(text: str, *, broken: Collection[str] = ()) -> Markup:
    """`broken` holds the linked names that no file has."""
    page = _parser().render(text, {"broken": broken})
    # Markdown drops a link's title, a row's extra cells, what is nested too deeply, and more.
    if leaves_out(text, html.unescape(_TAG.sub(r" \1 ", page))):
        return Markup("<pre>{}</pre>").format(text)
    return Markup(page)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Many servers never show a page.

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return bool(_OUTSIDE.match(url) or _NOTE.fullmatch(url))

        def normalizeLink(self, url: str) -> str:
            return url  # It is shown as it was written, and browsers encode it themselves.

        def normalizeLinkText(self, link: str) -> str:
            return link

    parser = Parser("js-default", {"html": False, "breaks": True, "maxNesting": _DEEPEST})
    # A link's definition would be text that every model reads and the owner never sees.
    parser.disable("reference")
    parser.inline.ruler.before("link", "wiki_link", _wiki_link)
    parser.core.ruler.push("confine", _confine)
    parser.add_render_rule("fence", _fence_with_info)
    parser.add_render_rule("link_close", _link_end)
    parser.add_render_rule("image", _image_as_link)
    parser.add_render_rule("text", _text_with_urls)
    return parser


def _wiki_link(state: "StateInline", silent: bool) -> bool:
    link = state.src.startswith("[[", state.pos) and links.link_at(state.src, state.pos, state.posMax)
    if not link or not link.name:
        return False
    if not silent:
        target, _, label = link.match[0][2:-2].partition("|")
        form = _BROKEN_LINK if link.name in state.env["broken"] else _LINK
        aside = _ASIDE.format(target) if label else ""
        state.push("html_inline", "", 0).content = str(form.format(file_url(link.name), label or target) + aside)
    state.pos = link.match.end()
    return True


def _confine(state: "StateCore") -> None:
    for block in state.tokens:
        block.attrs.pop("style", None)  # A column's alignment, which the CSP would refuse.
        if block.type == "list_item_open" and block.info:
            block.attrs["value"] = block.info  # Or the browser would count for itself.
        in_link, href = False, ""
        for token in block.children or ():
            if token.type == "link_open":
                href = str(token.attrs["href"])
                token.attrs["href"] = _address(href)
            in_link = token.type == "link_open" or (in_link and token.type != "link_close")
            token.meta = {"in_link": in_link, "href": href}


def _address(href: str) -> str:
    note = _NOTE.fullmatch(href)
    return file_url(names.fold(unquote(note[1]))) if note else href


def _fence_with_info(renderer: object, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    fence = tokens[index]
    info = Markup('<span class="muted">{}</span>\n').format(fence.info.strip()) if fence.info.strip() else ""
    return str(Markup("<pre>{}<code>{}</code></pre>\n").format(info, fence.content))


def _link_end(renderer: object, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    end = tokens[index]
    return "</a>" if end.markup == "autolink" else f"</a>{_ASIDE.format(end.meta['href'])}"


def _image_as_link(renderer: object, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    """Loading an image would tell its site that this text was read."""
    image = tokens[index]
    label, source = f"Image: {image.content}" if image.content else "Image", str(image.attrs["src"])
    shown = escape(label) if image.meta["in_link"] else _LINK.format(_address(source), label)
    return str(shown + _ASIDE.format(source))


def _text_with_urls(renderer: object, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    token = tokens[index]
    pieces = [token.content] if token.meta["in_link"] else _BARE_URL.split(token.content)
    return "".join(_LINK.format(piece, piece) if place % 2 else escape(piece) for place, piece in enumerate(pieces))
