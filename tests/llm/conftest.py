import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class ScriptedServer(ThreadingHTTPServer):
    """An OpenAI-compatible endpoint on the loopback address. `script(prompt)` gives a text, or a whole response."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys = [], set()
        self.script = lambda prompt: "$20"
        self.closing = threading.Event()

    @property
    def prompts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    @staticmethod
    def completion(content, finish_reason="stop", counts=True, **message):
        choice = {"index": 0, "finish_reason": finish_reason, "message": {"content": content, **message}}
        usage = {"prompt_tokens": 100, "completion_tokens": 5} if counts else None
        return 200, {"choices": [choice], "usage": usage}, {}

    @staticmethod
    def error(status, message="No", headers=None, **fields):
        return status, {"error": {"message": message, **fields}}, headers or {}

    def hang(self):
        self.closing.wait()
        return ""

    def handle_error(self, request, address):
        """A client that has given up is expected."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.add(self.headers["Authorization"])
        response = self.server.script(request["messages"][-1]["content"])
        status, body, headers = self.server.completion(response) if isinstance(response, str) else response
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """The scripted server, with the environment pointing at it and at an empty cache."""
    with ScriptedServer() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-for-tests")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.closing.set()
        running.shutdown()
