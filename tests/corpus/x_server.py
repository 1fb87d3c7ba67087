"""A private Xvfb, behind a relay that keeps every picture a program sends to it.

Reading the screen after a run would not do: the driver may drop the last presents when the swapchain is destroyed.
"""

import contextlib
import os
import select
import socket
import socketserver
import struct
import subprocess
import tempfile
import threading

import numpy as np

PUT_IMAGE = 72
DEPTH = 24


def pictures_in(stream):
    """The RGB pixels of each PutImage request in what a little-endian client sent, by the X11 core protocol."""
    name_bytes, data_bytes = struct.unpack_from("<HH", stream, 6)
    start = 12 + (name_bytes + 3) // 4 * 4 + (data_bytes + 3) // 4 * 4
    while start < len(stream):
        opcode, _, words = struct.unpack_from("<BBH", stream, start)
        if words == 0:
            # BIG-REQUESTS puts a longer length after the header, which moves the rest along.
            start += 4
            words = struct.unpack_from("<I", stream, start)[0] - 1
        # Toolkits also send icons and cursors, which have other depths.
        if opcode == PUT_IMAGE and stream[start + 21] == DEPTH:
            width, height = struct.unpack_from("<HH", stream, start + 12)
            rows = np.frombuffer(stream[start + 24 : start + 4 * words], np.uint8).reshape(height, -1, 4)
            yield rows[:, :width, 2::-1]
        start += 4 * words


class Connection(socketserver.BaseRequestHandler):
    def handle(self):
        sent = bytearray()
        with socket.socket(socket.AF_UNIX) as xvfb, contextlib.suppress(ConnectionError):
            xvfb.connect(self.server.xvfb_path)
            while True:
                source = select.select([self.request, xvfb], [], [])[0][0]
                data = source.recv(1 << 20)
                if not data:
                    break
                if source is xvfb:
                    self.request.sendall(data)
                else:
                    sent += data
                    xvfb.sendall(data)
        self.server.streams.append(bytes(sent))


@contextlib.contextmanager
def recorded(xvfb_path):
    """Gives a value for DISPLAY, and a list that holds the pictures sent there once the block has ended."""
    pictures = []
    with tempfile.TemporaryDirectory() as folder:
        with socketserver.ThreadingUnixStreamServer(f"{folder}/x", Connection) as relay:
            relay.xvfb_path, relay.streams = xvfb_path, []
            threading.Thread(target=relay.serve_forever, args=(0.02,)).start()
            try:
                yield relay.server_address, pictures
            finally:
                relay.shutdown()
        pictures += (picture for stream in relay.streams if stream for picture in pictures_in(stream))


@contextlib.contextmanager
def xvfb():
    """Gives the path of the server's socket. With no shared memory, pictures have to travel through it."""
    read_end, write_end = os.pipe()
    command = f"Xvfb -displayfd {write_end} -noreset -nolisten tcp -extension MIT-SHM -screen 0 640x480x{DEPTH}"
    with subprocess.Popen(command.split(), pass_fds=[write_end]) as server:
        try:
            os.close(write_end)
            with open(read_end) as pipe:
                number = pipe.readline().strip()
            assert number, "Xvfb did not start"
            yield f"/tmp/.X11-unix/X{number}"
        finally:
            server.terminate()
