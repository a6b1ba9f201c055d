"""A chat server on the loopback address, with a "model" that knows colours."""

import base64
import hashlib
import io
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import groupby

import numpy as np
from PIL import Image

from tests.tiny_video import COLOURS

TOKENS = {"prompt_tokens": 100, "completion_tokens": 7}


def picture(part):
    return Image.open(io.BytesIO(base64.b64decode(part["image_url"]["url"].partition(",")[2])))


def colour(part):
    mean = np.asarray(picture(part)).mean((0, 1))
    return next((name for name, rgb in COLOURS.items() if np.allclose(mean, rgb, atol=30)), None)


def seen(content):
    """The (name, start, end) of each run of frames that has an offered name's colour."""
    names, frames, text = {}, [], ""
    for part in content:
        if part["type"] == "text":
            text = part["text"]
        elif example := re.match(r'An example of "(.*)"', text):
            names[colour(part)] = example[1]
        else:
            frames.append((float(text.removesuffix(" s")), colour(part)))
    names = names or {name: name for name in COLOURS if f'"{name}"' in text}
    runs = ((shown, list(run)) for shown, run in groupby(frames, lambda frame: frame[1]))
    return [(names[shown], run[0][0], run[-1][0] + 1) for shown, run in runs if shown in names]


def as_json(found):
    return json.dumps([{"activity": name, "start": a, "end": b} for name, a, b in found])


STYLES = [
    lambda found: f"Here you are:\n```json\n{as_json(found)}\n```",
    lambda found: "\n".join(f"00:{a:02.0f} - 00:{b:02.0f}: {n}" for n, a, b in found) or "None",
    lambda found: (
        " ".join(f"I see {name} from {a} to {b} seconds." for name, a, b in found)
        or "None of the activities occurs."
    ),
    lambda found: as_json([(name, end, start) for name, start, end in found]),
]


def completion(text, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return {"choices": [choice], "usage": TOKENS}


class StandIn(ThreadingHTTPServer):
    """`faults` go by the number of the request, from 1, or by "all".

    Each is (status, body[, headers]), or a function that may give one, or no response.
    `answered` holds a hash of each request that got its reply.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/private-path/v1"
        self.requests, self.headers, self.answered, self.faults = [], [], [], {}
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        with server.lock:
            server.requests.append(request := json.loads(body))
            server.headers.append(self.headers)
            fault = server.faults.get(len(server.requests), server.faults.get("all"))
        if callable(fault) and not isinstance(fault := fault(), tuple):
            return None
        if fault:
            return self.respond(*fault)
        key = hashlib.sha256(body).digest()
        server.answered.append(key)
        found = seen(request["messages"][0]["content"])
        # The same request always gets the same style, and a few episodes meet all of them.
        style = 2 * found[0][0].endswith("B") + (found[0][1] > 0) if found else key[0]
        return self.respond(200, completion(STYLES[style % len(STYLES)](found)))

    def respond(self, status, body, headers=None):
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        usual = {"Content-Length": len(content), "Retry-After-Ms": 1}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
