"""A Hugging Face Hub on loopback that can misbehave on request."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlparse

from support.loopback import Loopback

COMMIT = "c0ffee" + "0" * 34


class Hub(Loopback):
    def __init__(self):
        self.repos = {}
        self.gated = set()
        self.page_size = 1000
        self.ignores_range = False
        self.faults = []
        """One for each coming download: an HTTP status, "flip", "drop" or "stall"."""
        self.downloads = []
        """The name, first byte and size of each reply."""
        self.stalled, self._closing = threading.Event(), threading.Event()
        super().__init__(_Handler, hub=self)

    def close(self):
        self._closing.set()
        super().close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        address = urlparse(self.path)
        found = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)/(tree|resolve)/[^/]+/?(.*)", unquote(address.path))
        if not found or found[1] not in self.hub.repos:
            return self._reply(401, headers={"X-Error-Code": "RepoNotFound"})
        repo, kind, name = found.groups()
        if kind == "tree":
            return self._list(repo, int(parse_qs(address.query).get("cursor", [0])[0]))
        if repo in self.hub.gated:
            return self._reply(403, headers={"X-Error-Code": "GatedRepo"})
        return self._file(name, self.hub.repos[repo][name])

    do_HEAD = do_GET

    def _list(self, repo, start):
        files, end = self.hub.repos[repo], start + self.hub.page_size
        entries = [
            {
                "type": "file",
                "path": name,
                "size": len(data),
                "oid": "0" * 40,
                "lfs": {
                    "oid": "*" * 64 if repo in self.hub.gated else hashlib.sha256(data).hexdigest(),
                    "size": len(data),
                    "pointerSize": 130,
                },
            }
            for name, data in list(files.items())[start:end]
        ]
        link = {"Link": f'<{self.hub.url}/api/models/{repo}/tree/main?cursor={end}>; rel="next"'}
        self._reply(200, json.dumps(entries).encode(), link if end < len(files) else {})

    def _file(self, name, data):
        headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{hashlib.sha256(data).hexdigest()}"'}
        if self.command == "HEAD":
            return self._reply(200, data, headers)
        fault = self.hub.faults.pop(0) if self.hub.faults else None
        if isinstance(fault, int):
            return self._reply(fault, headers={"Retry-After": "0"})
        if fault == "flip":
            data = data[:-1] + bytes([data[-1] ^ 1])
        wanted = None if self.hub.ignores_range else re.match(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        start, end = (int(wanted[1]), int(wanted[2] or len(data)) + 1) if wanted else (0, len(data))
        self.hub.downloads.append((name, start, len(data[start:end])))
        return self._reply(206 if wanted else 200, data[start:end], headers, fault)

    def _reply(self, status, body=b"", headers=None, fault=None):
        self.send_response(status)
        for key, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(key, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[: len(body) // 2] if fault in ("drop", "stall") else body)
        if fault == "stall":
            self.hub.stalled.set()
            self.hub._closing.wait()
