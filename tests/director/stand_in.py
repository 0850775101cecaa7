"""A stand-in LLM server on loopback, which plays a list of replies and records what it was sent."""

import json
import select
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PLAN = {
    "objects": [{"id": "dog", "label": "brown dog", "path": ["left"]}, {"id": "ball", "label": "red ball"}],
    "relations": [{"source": "dog", "action": "push", "target": "ball"}],
}
HANG, DROP = "hang", "drop"


@dataclass
class Reply:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def chat(content=PLAN, finish_reason="stop", **message):
    text = json.dumps(content) if isinstance(content, dict) else content
    return Reply({"choices": [{"message": {"content": text, **message}, "finish_reason": finish_reason}]})


def ollama_chat(content=PLAN, done_reason="stop"):
    return Reply({"message": {"content": json.dumps(content)}, "done_reason": done_reason})


def refusal(message, status=400, **headers):
    return Reply({"error": {"message": message}}, status, headers)


class StandIn(ThreadingHTTPServer):
    """The last reply repeats."""

    def __init__(self, *replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.requests = list(replies), []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.hung_up = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def bodies(self):
        return [body for _, _, body in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(
            (self.path, self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        )
        reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        if reply == HANG and select.select([self.connection], [], [], 20)[0]:
            server.hung_up.set()
        if reply in (HANG, DROP):
            return
        content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(content), **reply.headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
