"""An invented conversation in BEAM's layout."""

import json

KILN = "I fired the kiln to cone six on Sunday and every one of the glazed bowls came out cracked."
GREETING = "Hello again, I hope that you are well and ready to help me with one more thing today."
CHAT = [
    {
        "time_anchor": None,
        "turns": [
            [
                {"id": 0, "role": "user", "content": f"{KILN} ->-> 1,3", "time_anchor": "March-15-2024"},
                {"id": 1, "role": "assistant", "content": "Let it cool more slowly."},
            ],
            [{"id": 2, "role": "user", "content": f"{GREETING} Kiln?"}],
        ],
    },
    {"time_anchor": "April-02-2024", "turns": [[{"id": 3, "role": "user", "content": GREETING}]]},
]
QUESTIONS = {
    "knowledge_update": [
        {
            "question": "What happened in the kiln?",
            "answer": "The bowls cracked.",
            "source_chat_ids": {"original_info": [0], "updated_info": [[2]]},
            "rubric": ["cone six", "cracked", "the second firing", "half"],
        }
    ],
    "abstention": [{"question": "Who sold the clay?", "ideal_response": "Unknown.", "rubric": ["I do not know"]}],
}


def write_beam(folder):
    place = folder / "chats" / "500K" / "2"
    (place / "probing_questions").mkdir(parents=True)
    (place / "chat.json").write_text(json.dumps(CHAT))
    (place / "probing_questions" / "probing_questions.json").write_text(json.dumps(QUESTIONS))
    return folder / "chats"
