import json
import lzma
import shutil
from pathlib import Path

import pytest

from benchmarks.datasets import load, write_archive
from benchmarks.recall.asking import BM25, MEMFABRIC, ask
from benchmarks.recall.report import report
from benchmarks.recall.scoring import scores
from memfabric.errors import Invalid
from tests.benchmarks.beam import KILN, write_beam

LOCOMO = {
    "sample_id": "conv-1",
    "conversation": {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [
            {"speaker": "Ada", "text": "I adopted a tortoise."},
            {"speaker": "Bo", "text": "Nice."},
        ],
        "session_2_date_time": "9:00 am on 9 June, 2023",
        "session_2": [{"speaker": "Bo", "text": "My mum sails.", "blip_caption": "a photo of a boat"}],
    },
    "qa": [
        {"question": "What was adopted?", "answer": "A tortoise", "evidence": ["D1:1; D2:1"], "category": 1},
        {"question": "Whose mother?", "answer": "Bo's", "evidence": ["D2:1"], "category": 4},
        {"question": "Is there evidence?", "evidence": [], "category": 5},
    ],
}
LONGMEMEVAL = {
    "question_id": "q1",
    "question_type": "multi-session",
    "question": "Which bike?",
    "question_date": "2023/10/08 (Sun) 15:29",
    "answer": "Red",
    "answer_session_ids": ["answer_1"],
    "haystack_dates": ["2023/05/17 (Wed) 23:40"],
    "haystack_session_ids": ["answer_1"],
    "haystack_sessions": [
        [
            {"role": "assistant", "content": "Hi\n## Tips\n```"},
            {"role": "user", "content": "A bike", "has_answer": True},
        ]
    ],
}


@pytest.fixture
def locomo(tmp_path):
    (tmp_path / "locomo.json").write_text(json.dumps([LOCOMO]))
    return load(tmp_path / "locomo.json")


def test_misses_and_partial_finds_lower_the_scores(locomo):
    outcomes = ask(locomo[0])
    ours, plain = scores(outcomes[MEMFABRIC]), scores(outcomes[BM25])
    assert [ours[name] for name in ("any@1", "share@1", "all@1", "evidence")] == [100, 75, 50, 75]
    assert [plain[name] for name in ("any@1", "share@1", "all@1", "evidence")] == [50, 25, 0, 25]


def test_the_report_has_categories_and_what_each_signal_adds(locomo):
    results, signals = (" ".join(table.split()) for table in report(locomo, signals=True))
    assert "| held out | MemFabric | 2 | 100.0 |" in results
    assert "| single-hop | plain BM25 | 1 | 0.0 |" in results
    assert "| synonyms | +50.0 | +50.0 | +50.0 |" in signals
    assert "| misspellings | +0.0 | +0.0 | +0.0 |" in signals


def test_an_archive_has_an_entry_a_turn_and_gives_nothing_away(tmp_path, memory):
    samples = [LONGMEMEVAL, LONGMEMEVAL | {"question_id": "q2_abs"}]
    (tmp_path / "s.json.xz").write_bytes(lzma.compress(json.dumps(samples).encode()))
    answerable, unanswerable = load(tmp_path / "s.json.xz")
    write_archive(answerable, memory.memory_dir)
    (name,) = answerable.questions[0].sessions
    file = memory.read(name)
    assert [entry.text for entry in file.entries] == ["Assistant: Hi\n### Tips\n```\n```", "User: A bike"]
    assert "answer" not in name + file.text
    assert ask(unanswerable) == {}


def test_beam_is_read_from_its_folder_or_a_tar_file_without_the_generators_marks(tmp_path):
    (conversation,) = load(write_beam(tmp_path))
    assert load(Path(shutil.make_archive(tmp_path / "beam", "xztar", tmp_path, "chats"))) == [conversation]
    assert [str(session.day) for session in conversation.sessions] == ["2024-03-15", "2024-04-02"]
    assert conversation.questions[0].evidence[0].text == KILN


def test_a_turn_of_beam_counts_as_shown_only_by_words_that_are_its_own(tmp_path):
    (conversation,) = load(write_beam(tmp_path))
    assert scores(ask(conversation)[MEMFABRIC])["evidence"] == 50


def test_a_wrong_file_is_refused_with_where_to_get_the_right_one(tmp_path):
    (tmp_path / "other.json").write_text('{"a": 1}')
    with pytest.raises(Invalid, match="snap-research/locomo"):
        load(tmp_path / "other.json")
