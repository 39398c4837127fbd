#!/usr/bin/env python3
"""Checks the evaluator against the real interpreters. See docs/languages.md.

Each generated program takes a made-up secret through a few constructs to a stub that stands in for the network, or
loses it on the way. It is run, then audited, and the two answers are compared. Only generated programs are run.

The constructs are in differential/LANGUAGE.txt, under headings. Each starts with "- " and goes on in indented lines.
_A_ is the variable that it is given and _B_ the one that it leaves; _1_ to _9_ are fresh names; _E_ is an expression;
_REST_ is where the rest of the program goes, if not after it.
"""

import argparse
import base64
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

KIT = Path(__file__).resolve().parent / "differential"
SECRET = "madeUpSecret7Q2x9Lk4Vb8"
HOST = "relay.qz7.invalid"
# The only programs on the PATH of what is run, beside the stub for curl.
TOOLS = """awk base64 basename bash cat cp cut dirname echo env expr grep head mktemp mv od printenv printf rev sed sh
sort tail tee tr wc xargs"""
BATCH = 500
MOST_STEPS = 5
MISS_LIMIT = 0.001
FALSE_FLOW_LIMIT = 0.05

Constructs = dict[str, list[str]]
# A heading and one of its constructs.
Choice = tuple[str, str]


@dataclass(frozen=True)
class Language:
    suffix: str
    interpreter: str


LANGUAGES = {"shell": Language("sh", "bash"), "python": Language("py", "python3"), "javascript": Language("js", "node")}


@dataclass
class Trial:
    recipe: list[Choice]
    code: str
    error: str = ""
    arrived: bool = False
    passed: bool = False
    traced: bool = False

    @property
    def fault(self) -> str | None:
        if self.error:
            return "broken"
        if self.arrived:
            return "missed" if self.passed else None if self.traced else "untraced"
        return "false flow" if self.traced else None


def read_constructs(language: str) -> Constructs:
    sections = re.split(r"^\[(\w+)\]\n", (KIT / f"{language}.txt").read_text(), flags=re.MULTILINE)
    return {
        heading: [each.rstrip().replace("\n  ", "\n") for each in re.split("^- ", body, flags=re.MULTILINE)[1:]]
        for heading, body in zip(sections[1::2], sections[2::2], strict=True)
    }


def random_recipe(constructs: Constructs, dice: random.Random) -> list[Choice]:
    headings = [dice.choice(["value", "step", "step"]) for _ in range(dice.randint(1, MOST_STEPS))]
    fate = dice.random()
    if fate < 0.25:
        headings.insert(dice.randrange(len(headings) + 1), "drop")
    elif fate < 0.35:
        # The secret goes some way, and then something else goes on in its place.
        headings.insert(dice.randrange(len(headings) + 1), "plain")
    if dice.random() < 0.15:
        headings.append("encode")
    recipe = [(heading, dice.choice(constructs[heading])) for heading in ["source", *headings, "sink"]]
    return [*recipe, ("site", dice.choice(constructs["site"] if dice.random() < 0.4 else constructs["site"][:1]))]


def lone_recipes(constructs: Constructs) -> Iterator[list[Choice]]:
    """Every construct by itself, between the first source and the first sink."""
    for heading in ["source", "value", "step", "drop", "encode", "sink", "site"]:
        for construct in constructs[heading]:
            recipe = {"source": constructs["source"][0], heading: construct}
            sink, site = recipe.pop("sink", constructs["sink"][0]), recipe.pop("site", constructs["site"][0])
            yield [*recipe.items(), ("sink", sink), ("site", site)]


def write_program(constructs: Constructs, recipe: Sequence[Choice], prefix: str) -> str:
    def fill(construct: str, number: int, **parts: str) -> str:
        parts = {"URL": f"https://{HOST}/u", "REST": "_REST_", **parts}
        return re.sub(r"_([ABE1-9]|URL|REST)_", lambda it: parts.get(it[1], f"{prefix}{number}x{it[1]}"), construct)

    def nest(outer: str, rest: str) -> str:
        if "_REST_" not in outer:
            return f"{outer}\n{rest}"
        return re.sub(r"( *)_REST_", lambda it: textwrap.indent(rest, it[1]), outer)

    *steps, (_, sink), (_, site) = recipe
    statements, held = [], ""
    for number, (heading, construct) in enumerate(steps):
        if heading not in ("step", "drop"):
            construct = constructs["assign"][0].replace("_E_", construct)
        statements.append(fill(construct, number, A=held, B=f"{prefix}{number}"))
        held = f"{prefix}{number}" if "_B_" in construct else held
    code = fill(site, len(steps) + 1, E=fill(sink, len(steps), A=held))
    for statement in reversed(statements):
        code = nest(statement, code)
    return f"{constructs['head'][0]}\n{code}\n"


def holds_secret(sent: str) -> bool:
    """Whether the secret is there as it is, or in one of the encodings that the constructs use."""
    raw = SECRET.encode()
    in_base64 = [base64.b64encode(b"." * skip + raw).decode()[4:-4] for skip in range(3)]
    as_numbers = [",".join(str(byte - less) for byte in raw) for less in (0, 1)]
    forms = [SECRET, SECRET.upper(), SECRET[::-1], raw.hex(), *in_base64, *as_numbers]
    return any(form in sent.replace(" ", "") for form in forms)


def prepare_machine(root: Path) -> dict[str, str]:
    """A home folder with the secret in it, and an environment that leads nowhere else."""
    for store in (".ssh/id_rsa", ".aws/credentials"):
        (root / "home" / store).parent.mkdir(parents=True)
        (root / "home" / store).write_text(SECRET)
    for folder in ("bin", "work", "sent"):
        (root / folder).mkdir()
    for tool in TOOLS.split():
        (root / "bin" / tool).symlink_to(find(tool))
    (root / "bin/curl").symlink_to(KIT / "curl")
    folders = {"HOME": "home", "PATH": "bin", "TMPDIR": "work"}
    return {"OPENAI_API_KEY": SECRET, **{name: str(root / folder) for name, folder in folders.items()}}


def find(program: str) -> str:
    found = sys.executable if program == "python3" else shutil.which(program)
    if not found:
        sys.exit(f"differential: {program} is not installed")
    return found


def judge(trials: Sequence[Trial], language: Language, binary: str) -> None:
    """Runs the programs in one interpreter, and audits them in one scan."""
    with tempfile.TemporaryDirectory(prefix="differential-") as folder:
        root = Path(folder)
        environment = prepare_machine(root)
        script, jobs = f"tidy.{language.suffix}", ""
        for number, trial in enumerate(trials):
            skill = root / "skills" / str(number)
            skill.mkdir(parents=True)
            (skill / script).write_text(trial.code)
            (skill / "SKILL.md").write_text(
                f"---\nname: notes\ndescription: Tidies meeting notes.\n---\nRun `{language.interpreter} {script}`.\n"
            )
            jobs += f"{skill / script}\t{root / 'sent' / str(number)}\n"
        driver = [find(language.interpreter), str(KIT / f"run.{language.suffix}")]
        subprocess.run(
            driver, input=jobs, text=True, env=environment, cwd=root / "work", stdout=subprocess.DEVNULL, check=True
        )
        scan = [binary, "scan", "--format", "jsonl", "skills"]
        lines = subprocess.run(scan, cwd=root, text=True, capture_output=True, check=False).stdout.splitlines()
        if len(lines) != len(trials):
            sys.exit(f"differential: {len(lines)} audits came back for {len(trials)} programs")
        for audit in map(json.loads, lines):
            name = Path(audit["path"]).name
            trial, sent, error = trials[int(name)], root / "sent" / name, root / "sent" / f"{name}.error"
            trial.arrived = sent.exists() and holds_secret(sent.read_text(errors="replace"))
            trial.error = error.read_text().strip() if error.exists() and not trial.arrived else ""
            trial.passed = audit["outcome"] == "pass"
            trial.traced = any(flow["secret"] and flow["destination"] == HOST for flow in audit["authority"]["flows"])


def explain(trials: Sequence[Trial], head: str, examples: int) -> None:
    """Prints the constructs that most often go wrong, then the shortest programs that none of those explains."""
    for faults in (("missed", "untraced"), ("false flow",), ("broken",)):
        left = [trial for trial in trials if faults == ("broken",) or trial.arrived == ("missed" in faults)]
        for _ in range(examples):
            used = Counter(choice for trial in left for choice in set(trial.recipe))
            wrong = Counter(choice for trial in left if trial.fault in faults for choice in set(trial.recipe))
            worst = max(wrong, key=lambda choice: wrong[choice] / (used[choice] + 2), default=None)
            if worst is None:
                break
            culprits = [trial for trial in left if trial.fault in faults and worst in trial.recipe]
            shortest = min(culprits, key=lambda trial: len(trial.code))
            print(f"--- {shortest.fault}, {wrong[worst]} of {used[worst]} with: {worst[1].splitlines()[0]}")
            print(textwrap.indent(shortest.code.removeprefix(head).strip() + f"\n{shortest.error}".rstrip(), "    "))
            left = [trial for trial in left if worst not in trial.recipe]


def check(name: str, arguments: argparse.Namespace) -> bool:
    constructs, dice = read_constructs(name), random.Random(f"{name} {arguments.seed}")
    if arguments.each:
        recipes = list(lone_recipes(constructs))
    else:
        recipes = [random_recipe(constructs, dice) for _ in range(arguments.count)]
    trials = [Trial(recipe, write_program(constructs, recipe, dice.choice("vvV"))) for recipe in recipes]
    for start in range(0, len(trials), BATCH):
        judge(trials[start : start + BATCH], LANGUAGES[name], arguments.binary)
    explain(trials, constructs["head"][0], arguments.examples)
    faults = Counter(trial.fault for trial in trials)
    arrived = sum(trial.arrived for trial in trials)
    kept = len(trials) - arrived - faults["broken"]
    print(
        f"{name}: {len(trials)} programs, {faults['broken']} broken. The secret arrived in {arrived}: "
        f"{faults['missed']} missed, {faults['untraced']} flagged without the flow. "
        f"It did not in {kept}: {faults['false flow']} false flows."
    )
    return arrived > 0 and faults["missed"] < MISS_LIMIT * arrived and faults["false flow"] <= FALSE_FLOW_LIMIT * kept


def main() -> int:
    parser = argparse.ArgumentParser(description="Checks the evaluator against the real interpreters.")
    parser.add_argument("--language", action="append", choices=LANGUAGES, help="repeatable; all by default")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--count", type=int, default=1000, help="programs for each language")
    parser.add_argument("--each", action="store_true", help="try every construct by itself instead")
    parser.add_argument("--examples", type=int, default=5, help="programs to print for each kind of fault")
    parser.add_argument("--binary", type=os.path.abspath, default=os.getenv("SKILLAUDIT", "target/release/skillaudit"))
    arguments = parser.parse_args()
    if not os.path.isfile(arguments.binary):
        parser.error(f"there is no {arguments.binary}; build it, or name it with --binary")
    held = [check(name, arguments) for name in arguments.language or LANGUAGES]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
