"""The process that runs Graphviz, which holds the GIL and cannot share a process with Qt."""

import sys

import pygraphviz

from tfviz.channel import Channel


def main() -> None:
    channel = Channel(sys.stdin.buffer, sys.stdout.buffer, str)
    for source in channel:  # It ends when the parent does.
        channel.send(pygraphviz.AGraph(string=source).draw(format="plain", prog="dot").decode())


if __name__ == "__main__":
    main()
