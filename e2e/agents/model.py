"""A scripted model that speaks Anthropic's, OpenAI's and Google's APIs on loopback.

Run as `python model.py PORT SCRIPT LOG COMMAND...`, it serves while the command runs. Each request that offers tools
is logged and gets the script's next step: `{"say": TEXT, "tool": NAME, "arguments": {...}}`, where either half may be
left out. `$BATCH` in a step stands for the last batch that MemFabric handed out, and `{"status": 401}` is a refusal.
Past the script's end the command is killed, as by a closed terminal.
"""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from uuid import uuid4


def anthropic(step):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    blocks = []
    if "say" in step:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": step["say"]}))
    if "tool" in step:
        call = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": step["tool"], "input": {}}
        blocks.append((call, {"type": "input_json_delta", "partial_json": json.dumps(step["arguments"])}))
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if "tool" in step else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def openai(step):
    response = {"id": f"resp_{uuid4().hex}"}
    yield {"type": "response.created", "response": response}
    if "say" in step:
        text = {"type": "output_text", "text": step["say"], "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [text]}
        yield {"type": "response.output_item.done", "item": item | {"id": f"msg_{uuid4().hex}"}}
    if "tool" in step:
        namespace, _, name = step["tool"].rpartition(".")
        item = {"call_id": f"call_{uuid4().hex}", "name": name} | ({"namespace": namespace} if namespace else {})
        if isinstance(step["arguments"], str):
            item |= {"type": "custom_tool_call", "input": step["arguments"]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step["arguments"])}
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response}


def openai_whole(step):
    """The reply to a request that is not streamed."""
    items = [event["item"] for event in openai(step) if "item" in event]
    return {"id": f"resp_{uuid4().hex}", "created_at": 0, "model": "scripted", "status": "completed", "output": items}


def google(step):
    parts = [{"text": step["say"]}] if "say" in step else []
    if "tool" in step:
        parts.append({"functionCall": {"name": step["tool"], "args": step["arguments"]}})
    yield {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


APIS = {"/messages": anthropic, "/responses": openai, ":streamGenerateContent": google}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = next((api for ending, api in APIS.items() if self.path.partition("?")[0].endswith(ending)), None)
        if not api:
            return self.send_error(404)
        step = {"say": "OK"}  # For a title or a summary.
        if request.get("tools") or api is openai:  # Codex lists its tools among the messages.
            with self.server.log.open("a", encoding="utf-8") as log:
                print(json.dumps(request), file=log)
            if not (step := next(self.server.steps, None)):
                time.sleep(2)  # Clients write their transcripts a moment late.
                return os.killpg(self.server.client.pid, signal.SIGKILL)
            if "status" in step:
                return self.send_error(step["status"])
            for batch in re.findall(r'done=\\*"([\w-]+)', json.dumps(request))[-1:]:
                step = json.loads(json.dumps(step).replace("$BATCH", batch))
        self.send_response(200)
        if api is openai and not request.get("stream"):
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            return self.wfile.write(json.dumps(openai_whole(step)).encode())
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(step):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *arguments):
        pass


def main(port, script, log, *command):
    server = ThreadingHTTPServer(("127.0.0.1", int(port)), Model)
    server.steps, server.log = iter(json.loads(script)), Path(log)
    server.client = subprocess.Popen(command, start_new_session=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        return server.client.wait(300)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.client.pid, signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
