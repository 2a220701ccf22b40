"""A real worker in the test's own process, so that TensorFlow starts once for many models.

Messages are still encoded and decoded. Commands are carried out as they are sent, so Stop, crashes
and what a script prints need a real process.
"""

import threading

from tfviz import channel, messages
from tfviz.player.player import Player
from tfviz.worker.server import Server


class LocalLink:
    ready = True
    version = ""

    def __init__(self):
        self.on_event = lambda event: None
        self.server = Server(lambda event: self.on_event(_crossed(event, messages.Event)))
        self._turn = threading.RLock()

    def send(self, command):
        with self._turn:
            if self.server:
                self.server.handle(_crossed(command, messages.Command))

    def close(self, cause=""):
        with self._turn:
            self.server = None
        self.on_event(messages.Ended(cause))


class LocalWorkers:
    def take(self, **_):
        return LocalLink()

    def warm(self):
        pass

    def close(self):
        pass


def _crossed(message, kind):
    return channel.decoder(kind).decode(channel.ENCODER.encode(message))


def local_player(**options):
    player = Player(**options)
    player.shelf.workers = LocalWorkers()
    return player
