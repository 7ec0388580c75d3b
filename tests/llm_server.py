"""A stand-in for a language model's server, on loopback, which does what a test tells it to."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-very-secret"


def completion(text, logprob=None):
    tokens = None if logprob is None else {"content": [{"token": text, "logprob": logprob}]}
    choice = {"message": {"role": "assistant", "content": text}, "logprobs": tokens}
    return 200, {}, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 2}}


class MockLlm(ThreadingHTTPServer):
    """`reply` takes an item's cells and the whole request, and gives a status, headers and a body."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls, self.reply = [], None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def setting(self, **fields):
        entry = {"url": f"http://127.0.0.1:{self.server_port}/v1", "model": "tiny", "key": KEY, **fields}
        return json.dumps({"mock": entry})

    def handle_error(self, request, address):
        """A worker that is killed hangs up."""

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        item = json.loads(body["messages"][-1]["content"])["item"]
        self.server.calls.append({"at": time.time(), "item": item, "headers": self.headers, **body})
        status, headers, answer = self.server.reply(item, body)
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *line):
        pass
