"""GitHub's API for llama.cpp's releases, on loopback."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler

from llmkit.core.machine.build import COMMIT
from support.loopback import Loopback

NUMBER = 4242
TAG = f"b{NUMBER}"


class GitHub(Loopback):
    def __init__(self):
        self.archives = {}
        self.commit = COMMIT
        self.sent = lambda data: data
        """What becomes of an archive on its way."""
        super().__init__(_Handler, github=self)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        github, path = self.github, self.path.removeprefix("/repos/ggml-org/llama.cpp/")
        if path == f"commits?sha={COMMIT}&per_page=1":
            page = f"{github.url}/repositories/1/{path}&page="
            self._reply(b"[{}]", Link=f'<{page}2>; rel="next", <{page}{NUMBER}>; rel="last"')
        elif path == f"git/ref/tags/{TAG}":
            self._reply(json.dumps({"object": {"type": "commit", "sha": github.commit}}).encode())
        elif path == f"releases/tags/{TAG}":
            assets = [
                {
                    "name": name,
                    "size": len(data),
                    "digest": f"sha256:{hashlib.sha256(data).hexdigest()}",
                    "browser_download_url": f"{github.url}/download/{name}",
                }
                for name, data in github.archives.items()
            ]
            self._reply(json.dumps({"tag_name": TAG, "assets": assets}).encode())
        elif data := github.archives.get(path.removeprefix("/download/")):
            self._reply(github.sent(data), **{"Content-Length": len(data)})
        else:
            self.send_error(404)

    def _reply(self, data, **headers):
        self.send_response(200)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
