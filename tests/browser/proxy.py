"""A reverse proxy on the loopback interface."""

import re
import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class _RelayHandler(socketserver.BaseRequestHandler):
    def handle(self):
        proxy = self.server
        with suppress(OSError), socket.create_connection(("127.0.0.1", proxy.upstream_port)) as upstream:
            while proxy.is_online:
                for source in select.select([self.request, upstream], [], [], 0.05)[0]:
                    if not (data := source.recv(2**16)):
                        return
                    if source is upstream:
                        self.request.sendall(data)
                    else:
                        upstream.sendall(proxy.rewrite_request(data))


class ReverseProxy(socketserver.ThreadingTCPServer):
    """While `is_online` is false, it closes every connection."""

    daemon_threads = True

    def __init__(self, upstream_port):
        super().__init__(("127.0.0.1", 0), _RelayHandler)
        self.upstream_port, self.port = upstream_port, self.server_address[1]
        self.is_online, self.replaces_host = True, False

    def rewrite_request(self, data):
        host_header = b"\r\nHost: 127.0.0.1:%d" % self.upstream_port
        return re.sub(rb"\r\nHost: [^\r]+", host_header, data) if self.replaces_host else data


@contextmanager
def run_proxy(upstream_port):
    with ReverseProxy(upstream_port) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.is_online = False
            proxy.shutdown()
