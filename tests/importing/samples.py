"""Invented samples, in the shapes that the real exports have."""

import io
import json
import zipfile

from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject

JANUARY_5 = 1767607200  # 10:00 UTC, 2026.


def chatgpt_chat(id, title, *texts, time=JANUARY_5):
    """The user and the assistant take turns. As in newer exports, no node lists its children."""
    mapping, parent = {"root": {"id": "root", "message": None, "parent": None}}, "root"
    for position, text in enumerate(texts):
        message = {
            "author": {"role": "assistant" if position % 2 else "user", "name": None},
            "create_time": time and time + position + 0.25,
            "content": {"content_type": "text", "parts": [text]},
            "recipient": "all",
            "metadata": {},
        }
        mapping[f"n{position}"] = {
            "message": message | (text if isinstance(text, dict) else {}),
            "parent": parent,
        }
        parent = f"n{position}"
    chat = {"id": id, "title": title, "current_node": parent, "mapping": mapping}
    return chat | ({"create_time": time, "update_time": time + 60} if time else {})


def claude_chat(uuid, name, *texts):
    messages = [
        {
            "sender": "assistant" if position % 2 else "human",
            "text": text,
            "content": [{"type": "text", "text": text}],
            "created_at": "2026-01-05T10:00:00.123456Z",
            "attachments": [],
        }
        for position, text in enumerate(texts)
    ]
    return {"uuid": uuid, "name": name, "created_at": "2026-01-05T10:00:00Z", "chat_messages": messages}


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, as_bytes(content))
    return buffer.getvalue()


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(as_bytes(content))
    return folder


def contents(memory):
    """Every file's bytes, the rules included."""
    files = {path.relative_to(memory.memory_dir).as_posix(): path for path in memory.memory_dir.rglob("*.*")}
    files["rules"] = memory.data_dir / "system" / "rules.md"
    return {name: path.read_bytes() for name, path in files.items()}


def entries(memory, name):
    return [(str(entry.date or ""), entry.label, entry.text) for entry in memory.read(name).entries]


def texts(memory, name):
    return [entry.text for entry in memory.read(name).entries]


def names(memory, *, archive=False):
    return [file.name for file in memory.list(archive=archive)]


def pdf(*pages, password=None):
    def dictionary(**values):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in values.items()})

    font = dictionary(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    writer = PdfWriter()
    for text in pages:
        page, stream = writer.add_blank_page(595, 842), StreamObject()
        stream.set_data(f"BT /F1 12 Tf 72 720 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F1=font))
        page.replace_contents(stream)
    if password:
        writer.encrypt(password)
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


def docx(heading, paragraph):
    schemas = "http://schemas.openxmlformats.org"
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types">'
            '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
            "_rels/.rels": f'<Relationships xmlns="{schemas}/package/2006/relationships"><Relationship Id="r1" '
            f'Type="{schemas}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
            "</Relationships>",
            "word/document.xml": f'<w:document xmlns:w="{schemas}/wordprocessingml/2006/main"><w:body>'
            f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>{heading}</w:t></w:r></w:p>'
            f"<w:p><w:r><w:t>{paragraph}</w:t></w:r></w:p></w:body></w:document>",
        }
    )
