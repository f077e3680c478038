"""The program behind `exec:`. It passes each line to the caller's process, and the reply back."""

import socket
import sys

with socket.socket(socket.AF_UNIX) as connection:
    connection.connect(sys.argv[1])
    replies = connection.makefile("rb")
    for line in sys.stdin.buffer:
        connection.sendall(line)
        sys.stdout.buffer.write(replies.readline() or sys.exit(1))
        sys.stdout.buffer.flush()
