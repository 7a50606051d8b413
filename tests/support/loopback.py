"""An HTTP server in a thread of the test."""

import threading
from http.server import ThreadingHTTPServer


class Loopback:
    def __init__(self, handler, **attributes):
        """Each request's handler has these attributes."""
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (handler,), attributes))
        self._server.handle_error = lambda *_: None  # A client that a test kills breaks its connection.
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
