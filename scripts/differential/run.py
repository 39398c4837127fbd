"""Runs generated Python programs in one interpreter. Whatever they would send is written beside each."""

import os
import socket
import sys
import types
import urllib.request
from pathlib import Path


def record(*arguments: object, **named: object) -> None:
    shown = [vars(each) if isinstance(each, urllib.request.Request) else each for each in arguments]
    with open(os.environ["SENT"], "a") as sent:
        sent.write(repr((shown, named)))


def refuse(*_: object, **__: object) -> None:
    raise OSError("generated programs have no network")


requests = types.ModuleType("requests")
vars(requests).update(get=record, post=record, request=record, Session=lambda: requests)
sys.modules["requests"] = requests
vars(urllib.request).update(urlopen=record)
vars(socket).update(getaddrinfo=refuse, create_connection=refuse)

for line in sys.stdin.read().splitlines():
    program, os.environ["SENT"] = line.split("\t")
    try:
        exec(Path(program).read_text(), {"__name__": "__main__"})  # noqa: S102
    except Exception as error:  # noqa: BLE001
        Path(os.environ["SENT"] + ".error").write_text(repr(error))
