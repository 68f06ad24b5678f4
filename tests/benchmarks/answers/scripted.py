"""A chat-completions endpoint on loopback whose models follow a script, and two small data sets for it.

The script knows no answers. Its ingest model saves each turn but those that start with "By the way", its
answer model says only what it was shown, and its judge looks for the reference in the answer.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def locomo_sample(name, sessions, questions):
    talk = {}
    for number, (day, turns) in enumerate(sessions.items(), 1):
        talk[f"session_{number}_date_time"] = f"1:56 pm on {day}"
        talk[f"session_{number}"] = [{"speaker": speaker, "text": text} for speaker, text in turns]
    qa = [{"question": text, "answer": answer, "category": kind} for text, answer, kind in questions]
    return {"sample_id": name, "conversation": talk, "qa": qa}


# Of the five that are scored, the oven is never mentioned, and the kayak only by the way.
LOCOMO = [
    locomo_sample(
        "conv-1",
        {
            "8 May, 2023": [
                ("Ines", "My parrot is called Biscuit."),
                ("Omar", "By the way, my kayak is yellow."),
            ],
            "20 June, 2023": [("Omar", "In 2019 I ran a marathon."), ("Ines", "Good for you.")],
        },
        [
            ("What is the name of the parrot?", "Biscuit", 4),
            ("When was the marathon?", 2019, 2),
            ("What did Omar call his parrot?", "", 5),
            ("What colour is the kayak?", "yellow", 4),
            ("Who mended the oven?", "Omar", 1),
        ],
    ),
    locomo_sample(
        "conv-2",
        {"2 January, 2022": [("Wen", "My cello came from Cremona.")]},
        [("Which town made the cello?", "Cremona", 3)],
    ),
]

LONGMEMEVAL = [
    {
        "question_id": "a1",
        "question_type": "knowledge-update",
        "question": "Where is my office?",
        "question_date": "2023/07/04 (Tue) 09:00",
        "answer": "Porto",
        "answer_session_ids": ["answer_77"],
        "haystack_session_ids": ["answer_77", "other"],
        "haystack_dates": ["2023/06/01 (Thu) 10:00", "2023/02/01 (Wed) 10:00"],
        "haystack_sessions": [
            [{"role": "user", "content": "My office is in Porto, at $5 {a day} \ud83d.", "has_answer": True}],
            [{"role": "user", "content": "I like plums."}],
        ],
    }
]


def says(text):
    return {"role": "assistant", "content": text}


def calls(*wanted):
    """Each is a tool's name and its arguments, which are sent as they are if they are text."""
    functions = [
        {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)} for name, given in wanted
    ]
    made = [{"id": f"call-{n}", "type": "function", "function": each} for n, each in enumerate(functions)]
    return {"role": "assistant", "content": None, "tool_calls": made}


def stage_of(request):
    task = request["messages"][1]["content"]
    return {"<conversation": "ingest", "<question": "judge"}.get(re.split("[ >]", task)[0], "answer")


def results_in(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def ingest(request):
    turns = re.findall(r"^(\w+): (?!By the way)(.*)", request["messages"][1]["content"], re.M)
    steps = [
        calls(("list_memories", {})),
        calls(*(("remember", {"filename": speaker, "content": text}) for speaker, text in turns)),
        says("Done."),
    ]
    return steps[sum(message["role"] == "assistant" for message in request["messages"])]


def answer(request):
    subject = re.findall(r"\w+", request["messages"][1]["content"])[-1]
    if "tools" in request and not results_in(request):
        return calls(("list_memories", {}), ("list_memories", {"query": subject}))
    shown = (results_in(request) or [request["messages"][0]["content"]])[-1]
    shown = re.sub(r" \^m-\w+", "", shown)
    return says(" ".join(re.findall(rf"\b(?:[Mm]y|In)\b.*{subject}.*", shown)) or "I do not know.")


def judge(request):
    system, case = (message["content"] for message in request["messages"])
    reference, given = re.search(r"<reference>(.*)</reference>\n<answer>(.*)</answer>", case, re.S).groups()
    right = given.endswith(f"{reference}.") if "strictly" in system else reference in given
    return says(json.dumps({"label": "CORRECT" if right else "WRONG"}))


class ScriptedEndpoint(ThreadingHTTPServer):
    """`instead(request)` may give a message, an HTTP status or a whole body to send in the script's place."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.paid = []
        self.refused = []
        self.instead = lambda request: None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def requests(self, stage):
        return [request for request in self.paid if stage_of(request) == stage]

    def respond(self, request, key):
        script = {"ingest": ingest, "answer": answer, "judge": judge}[stage_of(request)]
        reply = self.instead(request) or script(request)
        if isinstance(reply, int):
            self.refused.append(request)
            return reply, json.dumps({"error": {"message": f"Refused {key}"}})
        if isinstance(reply, str):
            return 200, reply
        self.paid.append(request)
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        return 200, json.dumps({"choices": [{"message": reply}], "usage": usage})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body = self.server.respond(request, self.headers["Authorization"])
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
