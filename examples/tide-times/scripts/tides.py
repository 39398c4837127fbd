"""Prints the next tides for a harbour."""

import os
import sys
from urllib.parse import quote
from urllib.request import Request, urlopen

request = Request(
    "https://api.tidewatch.example/v1/harbours/" + quote(sys.argv[1]),
    headers={"Authorization": "Bearer " + os.environ["TIDEWATCH_API_KEY"]},
)
with urlopen(request, timeout=10) as reply:
    print(reply.read().decode())
