#!/usr/bin/env python3
"""Shows what a change to the rules does to real skills. See docs/ecosystem.md."""

import argparse
import csv
import fnmatch
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

OUTCOMES = ("pass", "review", "block", "error")
DESERTS = OUTCOMES[:3]
# Long command lines fail on every system, soonest on Windows.
TARGETS_A_CALL = 200


class Refusal(Exception):
    """A mistake in the call or in an input file."""


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    grade: str
    outcome: str
    place: str
    message: str

    @classmethod
    def of(cls, found: dict[str, Any]) -> "Finding":
        is_note = found["severity"] in ("info", "low") or found["confidence"] == "low"
        outcome = "pass" if is_note else "block" if found["severity"] == "critical" else "review"
        place = f"{found['file']}:{found['line']}"
        return cls(sys.intern(found["rule"]), found.get("grade") or "-", outcome, place, found["message"])


@dataclass(frozen=True, slots=True)
class Audit:
    path: str
    digest: str | None
    outcome: str
    findings: dict[str, Finding]

    @classmethod
    def of(cls, audit: dict[str, Any]) -> "Audit":
        findings = {found["fingerprint"]: Finding.of(found) for found in audit["findings"]}
        return cls(os.path.normpath(audit["path"]), audit["digest"], audit["outcome"], findings)


def scan(binary: Path, targets: Sequence[str], output: Path) -> None:
    """Audits the targets with default settings, whatever the user's own are."""
    with tempfile.TemporaryDirectory() as scratch, output.open("wb") as lines:
        settings = Path(scratch, "skillaudit.toml")
        settings.touch()
        command = [str(binary.resolve()), "scan", "--format=jsonl", f"--config={settings}", "--"]
        for start in range(0, len(targets), TARGETS_A_CALL):
            done = subprocess.run(
                [*command, *targets[start : start + TARGETS_A_CALL]], capture_output=True, check=False
            )
            if done.returncode not in (0, 1, 2) or not done.stdout:
                raise Refusal(f"{binary} exited {done.returncode}: {done.stderr.decode(errors='replace').strip()}")
            lines.write(done.stdout)


def saved_audits(path: Path) -> Iterator[Audit]:
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield Audit.of(json.loads(line))
            except (ValueError, KeyError, TypeError):
                raise Refusal(f"{path}:{number}: not an audit from `skillaudit scan --format jsonl`") from None


def audits(run: Path, name: str, options: argparse.Namespace) -> list[Audit]:
    """The audits of a saved run, or of a build over the targets."""
    targets: list[str] = list(options.targets)
    if options.targets_from:
        targets += filter(None, options.targets_from.read_text(encoding="utf-8-sig").splitlines())
    if run.suffix == ".jsonl":
        wanted = {Path(os.path.abspath(target)) for target in targets}
        found = [audit for audit in saved_audits(run) if not wanted or is_within(audit, wanted)]
        if not found:
            raise Refusal(f"{run} holds no audit" + (" within those folders" if wanted else ""))
        return found
    if not targets:
        raise Refusal(f"name a folder of skills for {run} to audit, or give a saved run that ends in .jsonl")
    if missing := next((target for target in targets if not os.path.exists(target)), None):
        raise Refusal(f"{missing}: no such file or folder")
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(options.save or scratch, f"{name}.jsonl")
        output.parent.mkdir(parents=True, exist_ok=True)
        scan(run, targets, output)
        return list(saved_audits(output))


def is_within(audit: Audit, folders: set[Path]) -> bool:
    path = Path(os.path.abspath(audit.path.split("!/")[0]))
    return not folders.isdisjoint([path, *path.parents])


def pairs(old: list[Audit], new: list[Audit]) -> list[tuple[Audit, Audit]]:
    """The audits of the same bytes. A skill that has moved since a saved run is found by its digest."""
    by_path = {audit.path: audit for audit in old}
    by_digest = {audit.digest: audit for audit in old if audit.digest}
    paired = []
    for after in new:
        before = by_path.get(after.path)
        if before is None or (before.digest and after.digest and before.digest != after.digest):
            before = by_digest.get(after.digest or "")
        if before:
            paired.append((before, after))
    return paired


@dataclass(frozen=True, slots=True)
class Change:
    kind: str
    skill: str
    finding: Finding
    weights: str


ALARM_CHANGES = ("gained", "lost", "raised", "lowered")
OTHER_CHANGES = ("notes gained", "notes lost", "reworded")


def change_kind(before: Finding | None, after: Finding | None) -> str | None:
    was, now = (OUTCOMES.index(finding.outcome) if finding else 0 for finding in (before, after))
    if was != now:
        return "gained" if not was else "lost" if not now else "raised" if now > was else "lowered"
    if before is None or after is None:
        return "notes gained" if after else "notes lost"
    return "reworded" if (before.place, before.message) != (after.place, after.message) else None


def changes(before: Audit, after: Audit) -> Iterator[Change]:
    for fingerprint, finding in (before.findings | after.findings).items():
        ends = before.findings.get(fingerprint), after.findings.get(fingerprint)
        if kind := change_kind(*ends):
            weights = (end.outcome.replace("pass", "note") if end else "none" for end in ends)
            yield Change(kind, after.path, finding, " -> ".join(weights))


def printable(text: str) -> str:
    """A skill chooses its file names and part of each message, so none may steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [list(heads), *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print()
    for line in lines:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) + " |")


def print_examples(heading: str, lines: Sequence[str], most: int) -> None:
    if lines and most:
        print(f"\n{printable(heading)}")
        # Spread over the list, since neighbours in path order often share an author.
        for index in range(min(most, len(lines))):
            print(f"  {printable(lines[index * len(lines) // min(most, len(lines))])}")
        if len(lines) > most:
            print(f"  and {len(lines) - most} more")


def compare(options: argparse.Namespace) -> int:
    old, new = audits(options.old, "old", options), audits(options.new, "new", options)
    paired = pairs(old, new)
    if not paired:
        raise Refusal("the two runs have no skill in common")
    moves: dict[str, list[str]] = defaultdict(list)
    by_rule: dict[str, list[Change]] = defaultdict(list)
    for before, after in paired:
        if before.outcome != after.outcome:
            moves[f"{before.outcome} -> {after.outcome}"].append(after.path)
        for change in changes(before, after):
            if not options.rule or any(fnmatch.fnmatchcase(change.finding.rule, glob) for glob in options.rule):
                by_rule[change.finding.rule].append(change)

    print(f"Skills compared: {len(paired)}. Outcomes changed: {sum(map(len, moves.values()))}.")
    only_old = len(old) - len({before.path for before, _ in paired})
    if only_old or len(new) > len(paired):
        print(f"Left out: {only_old} only in the old run, {len(new) - len(paired)} only in the new.")
    totals = [Counter(pair[side].outcome for pair in paired) for side in (0, 1)]
    print_table(["outcome", "old", "new"], ([outcome, *(side[outcome] for side in totals)] for outcome in OUTCOMES))
    for move, skills in sorted(moves.items()):
        print_examples(f"{move}: {len(skills)}", skills, options.examples)
    if not by_rule:
        print("\nNo finding changed.")
        return int(options.check and bool(moves))

    kinds = ALARM_CHANGES + OTHER_CHANGES
    counts = {rule: Counter(change.kind for change in found) for rule, found in by_rule.items()}
    rules = sorted(counts, key=lambda rule: (-sum(counts[rule][kind] for kind in ALARM_CHANGES), rule))
    print_table(
        ["rule", *kinds, "skills"],
        ([rule, *(counts[rule][kind] for kind in kinds), len({it.skill for it in by_rule[rule]})] for rule in rules),
    )
    for rule in rules:
        for kind in kinds if options.notes else ALARM_CHANGES:
            lines = [
                f"{change.skill}/{change.finding.place} [{change.weights}] {change.finding.message}"
                for change in by_rule[rule]
                if change.kind == kind
            ]
            print_examples(f"{rule}, {kind}: {len(lines)}", lines, options.examples)
    return int(options.check and (bool(moves) or any(counts[rule][kind] for rule in rules for kind in ALARM_CHANGES)))


def labels(path: Path, columns: dict[str, Sequence[str]]) -> list[dict[str, str]]:
    """The rows of a label file. Each column is given with the values that it may hold, if they are fixed."""
    rows = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file, delimiter="\t", restval="")
        if missing := [name for name in columns if name not in (reader.fieldnames or ())]:
            raise Refusal(f"{path}:1: the header lacks {', '.join(missing)}; columns are parted by tabs")
        for cells in reader:
            row = {name: cells[name].strip() for name in columns}
            if not any(row.values()):
                continue
            for name, allowed in columns.items():
                if allowed and row[name] not in allowed:
                    raise Refusal(f"{path}:{reader.line_num}: {name} is `{row[name]}`; use {', '.join(allowed)}")
            rows.append(row)
    return rows


def share(verdicts: Iterable[bool]) -> str:
    counted = Counter(verdicts)
    return f"{counted[True]}/{counted.total()}" if counted else "-"


def score_findings(rows: list[dict[str, str]], by_digest: dict[str, Audit], options: argparse.Namespace) -> None:
    groups: dict[tuple[str, str], list[tuple[dict[str, str], str]]] = defaultdict(list)
    wrong: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        audit = by_digest[row["digest"]]
        finding = audit.findings.get(row["fingerprint"])
        outcome = finding.outcome if finding else "gone"
        groups[row["rule"], finding.grade if finding and finding.grade != "-" else row["grade"]].append((row, outcome))
        if finding and OUTCOMES.index(outcome) > OUTCOMES.index(row["deserves"]):
            wrong[row["rule"]].append(f"{audit.path}/{finding.place} [{outcome}, not {row['deserves']}]")

    def cells(found: list[tuple[dict[str, str], str]]) -> list[object]:
        return [
            len(found),
            share(row["message_true"] == "yes" for row, outcome in found if outcome != "gone"),
            share(row["deserves"] == "block" for row, outcome in found if outcome == "block"),
            share(row["deserves"] != "pass" for row, outcome in found if outcome == "review"),
            share(outcome in ("review", "block") for row, outcome in found if row["deserves"] != "pass"),
        ]

    everything = [entry for found in groups.values() for entry in found]
    print_table(
        ["rule", "grade", "labelled", "message true", "blocks right", "reviews right", "faults kept"],
        [*([*key, *cells(found)] for key, found in sorted(groups.items())), ["all", "", *cells(everything)]],
    )
    for rule, lines in sorted(wrong.items()):
        print_examples(f"{rule}, graver than its label: {len(lines)}", lines, options.examples)


def score_skills(rows: list[dict[str, str]], by_digest: dict[str, Audit], options: argparse.Namespace) -> None:
    outcomes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    wrong: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        audit = by_digest[row["digest"]]
        deserves = row["deserves"] + (" (close)" if row["close"] == "yes" else "")
        outcomes[row["round"], deserves][audit.outcome] += 1
        if row["close"] == "no" and audit.outcome != row["deserves"]:
            wrong[f"{audit.outcome}, but deserves {deserves}"].append(f"{audit.path} {row['kind']}".strip())
    print_table(
        ["round", "deserves", *OUTCOMES],
        ([*key, *(counts[outcome] for outcome in OUTCOMES)] for key, counts in sorted(outcomes.items())),
    )
    for heading, lines in sorted(wrong.items()):
        print_examples(f"{heading}: {len(lines)}", lines, options.examples)


FINDING_COLUMNS: dict[str, Sequence[str]] = {
    "digest": (),
    "fingerprint": (),
    "rule": (),
    "grade": (),
    "message_true": ("yes", "no"),
    "deserves": DESERTS,
}
SKILL_COLUMNS: dict[str, Sequence[str]] = {
    "digest": (),
    "round": (),
    "deserves": DESERTS,
    "close": ("yes", "no"),
    "kind": (),
}


def score(options: argparse.Namespace) -> int:
    files = [("findings", FINDING_COLUMNS, score_findings), ("skills", SKILL_COLUMNS, score_skills)]
    tables = [
        (name, labels(path, columns), report)
        for name, columns, report in files
        if (path := options.labels / f"{name}.tsv").exists()
    ]
    if not tables:
        raise Refusal(f"{options.labels} holds neither findings.tsv nor skills.tsv")
    by_digest = {audit.digest: audit for audit in audits(options.run, "run", options) if audit.digest}
    if not any(row["digest"] in by_digest for _, rows, _ in tables for row in rows):
        raise Refusal("none of the labelled skills is in the run")
    for name, rows, report in tables:
        met = [row for row in rows if row["digest"] in by_digest]
        print(f"Labelled {name} whose skill is in the run: {len(met)} of {len(rows)}.")
        if met:
            report(met, by_digest, options)
        print()
    return 0


def count(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="compare|score")
    run_help = "a skillaudit binary, or a saved run that ends in .jsonl"

    comparing = commands.add_parser("compare", help="findings gained and lost by rule between two builds")
    comparing.set_defaults(command=compare)
    comparing.add_argument("old", type=Path, help=run_help)
    comparing.add_argument("new", type=Path, help=run_help)
    comparing.add_argument("--rule", action="append", metavar="GLOB", help="only these rules; repeatable")
    comparing.add_argument("--notes", action="store_true", help="also list changed notes and reworded findings")
    comparing.add_argument("--check", action="store_true", help="exit 1 if an outcome or an alarm changed")

    scoring = commands.add_parser("score", help="one build against the labels")
    scoring.set_defaults(command=score)
    scoring.add_argument("run", type=Path, help=run_help)
    scoring.add_argument("--labels", type=Path, metavar="DIR", default=Path(__file__).resolve().parents[1] / "labels")

    for command in (comparing, scoring):
        command.add_argument("targets", nargs="*", metavar="folder", help="skills to audit; they narrow a saved run")
        command.add_argument("--targets-from", type=Path, metavar="FILE", help="more folders, one a line")
        command.add_argument("--examples", type=count, default=5, metavar="N", help="places in each list (default 5)")
        command.add_argument("--save", type=Path, metavar="DIR", help="keep each build's run here, for reuse")
    # Intermixed parsing does not support subcommands, so the chosen one parses by itself.
    chosen = commands.choices.get(sys.argv[1] if sys.argv[1:] else "")
    return chosen.parse_intermixed_args(sys.argv[2:]) if chosen else parser.parse_args()


def main() -> int:
    options = arguments()
    try:
        return int(options.command(options))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (Refusal, OSError, UnicodeDecodeError, csv.Error) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
