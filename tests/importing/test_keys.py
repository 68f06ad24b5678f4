"""Keys that were pasted into a chat are masked when it is imported, and nothing else is."""

import json

import pytest

from memfabric import masking
from tests.importing.samples import chatgpt_chat, claude_chat, contents, texts
from tests.importing.test_gemini import as_json
from tests.web.console.traces import traces_of

LISBON = "archive/2026-01-05-lisbon"
BODY = "a1B2c3D4" * 8
TOKEN = "sk-proj-" + BODY
BEGIN, END = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"
PRIVATE_KEY = "\n".join([BEGIN, *[BODY] * 25, "a1B2c3==", END])


@pytest.mark.parametrize(
    "export",
    [
        lambda said: [chatgpt_chat("a", None, said)],
        lambda said: [claude_chat("a", said, said)],
        lambda said: as_json([(f"Prompted {said}", 5, "", "a1")]),
    ],
    ids=["chatgpt", "claude", "gemini"],
)
@pytest.mark.parametrize("key", [TOKEN, PRIVATE_KEY, json.dumps(PRIVATE_KEY)], ids=["token", "pem", "json"])
def test_a_key_reaches_no_text_title_or_name(memory, upload, export, key):
    report = upload("c.json", export(f"Use {key} for the shop"))
    assert "masked" in report.omitted[0] and not traces_of("a1b2c3", memory.data_dir)
    assert "for the shop" in texts(memory, memory.list(archive=True)[0].name)[0]
    assert upload("c.json", export(f"Use {key} for the shop")).id is None


def test_a_key_is_masked_where_a_long_turn_is_cut(memory, upload):
    upload("c.json", [chatgpt_chat("a", "Lisbon", f"{'word ' * 1500}{PRIVATE_KEY}\n{'word ' * 500}")])
    assert not traces_of("a1b2c3", memory.data_dir)


def test_words_that_only_look_like_a_secret_stay(memory, upload):
    turns = "Secret: she is pregnant.", "Credentials: PhD, RN", f"It starts with {BEGIN}, or it is a misconfiguration."
    upload("c.json", [chatgpt_chat("a", "Lisbon", *turns)])
    assert texts(memory, LISBON) == list(turns)


@pytest.mark.parametrize("since", ["nothing", "forget"])
def test_a_turn_that_an_earlier_release_imported_with_its_key_does_not_come_again(memory, upload, monkeypatch, since):
    turns = f"Use {TOKEN}", f"{'word ' * 1500}{PRIVATE_KEY}\n{'more ' * 2500}"
    with monkeypatch.context() as earlier:
        earlier.setattr(masking, "mask_keys", str)
        upload("c.json", [chatgpt_chat("a", "Lisbon", *turns)])
    if since == "forget":
        memory.update(LISBON, "", old_text=turns[0])
    before = contents(memory)
    [notice] = upload("c.json", [chatgpt_chat("a", "Lisbon", *turns)]).notices
    assert contents(memory) == before and notice.startswith(f"{LISBON} still has a key")
    assert upload("c.json", [chatgpt_chat("a", "Lisbon", *turns, f"Or {TOKEN}")]).entries_added == 1
    assert texts(memory, LISBON)[-1] == "Or [masked]"
