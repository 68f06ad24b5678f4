import sys

import pytest

from memfabric import Invalid
from tests.importing.samples import docx, entries, names, pdf, texts

PAGE = """<!doctype html><html><head><meta charset="windows-1252"><title>Lease</title><style>p {}</style></head>
<body><nav>Home</nav><h1>Café terms</h1><p>The deposit is <b>900</b> in_full.</p><script>track()</script></body>"""


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("Lease.pdf", pdf("Terms", "The deposit is 900."), "Terms\n\nThe deposit is 900."),
        ("Lease.docx", docx("Terms", "The deposit is 900."), "### Terms\n\nThe deposit is 900."),
        ("index.html", PAGE.encode("cp1252"), "### Café terms\n\nThe deposit is **900** in_full."),
    ],
    ids=["pdf", "docx", "html"],
)
def test_a_document_is_archived_outlined_and_searchable(memory, upload, name, content, text):
    upload(name, content)
    assert entries(memory, "archive/lease") == [("2026-03-02", "Section 1", text)]
    assert "[[archive/lease]]" in texts(memory, "lease")[0]
    assert "archive/lease" in memory.search("deposits").files
    assert upload(f"Copy of {name}", content).id is None


def test_long_text_is_cut_between_paragraphs_into_sections_and_its_note_stays_short(memory, upload):
    paragraphs = [f"Chapter {number} opens. {'The mill turned all day. ' * 20}It ends." for number in range(400)]
    upload("novel.txt", "\n\n".join(paragraphs))
    sections = texts(memory, "archive/novel")
    assert "\n\n".join(sections).split("\n\n") == paragraphs
    assert all(2000 < len(section) <= 3000 for section in sections[:-1])
    assert memory.read("novel").size < 3000


def test_prose_is_not_taken_for_a_list(upload):
    assert upload("Memories of Porto.txt", f"{'It rained. ' * 30}\n\n" * 3).format == "text document"
    assert upload("letter.txt", "Dear Ines, the mill\nturned all day and\nall night.").format == "text document"


def test_a_new_edition_is_kept_beside_the_old(memory, upload):
    upload("lease.pdf", pdf("The deposit is 900."))
    upload("lease.pdf", pdf("The deposit is 950."))
    assert names(memory, archive=True) == ["archive/lease", "archive/lease-2"]
    assert "[[archive/lease-2]]" in texts(memory, "lease")[1]


def test_a_broken_document_in_a_folder_stops_no_other(memory, folder):
    report = folder({"a.pdf": pdf("Fine."), "b.pdf": b"%PDF-1.7 cut", "c.md": "A note."})
    assert (names(memory), [skip.what for skip in report.skipped]) == (["a", "c"], ["b.pdf"])


def test_a_missing_converter_is_named(upload, monkeypatch):
    content = pdf("Terms")
    monkeypatch.setitem(sys.modules, "pypdf", None)
    with pytest.raises(Invalid, match="`documents` extra"):
        upload("lease.pdf", content)


def test_a_page_without_text_among_others_is_reported(upload):
    report = upload("lease.pdf", pdf("The rent is due monthly.", ""))
    assert (report.archive_files_created, [skip.what for skip in report.skipped]) == (
        1,
        ["lease.pdf, page 2"],
    )
