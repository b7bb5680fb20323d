#!/usr/bin/env python3
"""Checks `place` and `name` of a device-explorer binary against TensorFlow 2.21.0's answers."""

import argparse
import collections
import concurrent.futures
import fnmatch
import gzip
import hashlib
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
from typing import Any

NAME_KEYS = ("valid", "job", "replica", "task", "type", "id", "canonical")
NODE_KEYS = ("name", "op", "device")
CALL_KEYS = ("name", "function", "policy", "inlined")
COUNTER = re.compile(r"/_\d+(?!\d)")
HERE = pathlib.Path(__file__).resolve().parent
CHOICES = {"--main-graph", "--function", "--signature"}
BAD_SECONDS, BAD_KIB = 10, 2 * 1024 * 1024


def unpack(archive: pathlib.Path, folder: pathlib.Path) -> None:
    with tarfile.open(archive) as tar:
        for member in tar:
            path = folder / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            if file := tar.extractfile(member):
                path.write_bytes(file.read())


def make(path: pathlib.Path, function: str, *arguments: Any) -> None:
    sys.dont_write_bytecode = True
    sys.path.append(str(HERE / "generate"))
    import awkward_files

    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(getattr(awkward_files, function)(*arguments))


def digest(answer: Any) -> Any:
    """Stands for lists that are too long to store."""
    rows = [
        sorted([item[k] for k in keys] for item in answer[part])
        for part, keys in (("nodes", NODE_KEYS), ("calls", CALL_KEYS))
    ]
    return {
        "nodes": len(rows[0]),
        "calls": len(rows[1]),
        "sha256": hashlib.sha256(json.dumps(rows).encode()).hexdigest(),
    }


def place_flags(case: Any) -> list[str]:
    """A case that chooses nothing means the main graph, unless it is marked as a test of the default."""
    return (
        case["flags"]
        if case.get("default_choice") or CHOICES & set(case["flags"])
        else ["--main-graph", *case["flags"]]
    )


def plain(name: Any, options: argparse.Namespace) -> Any:
    return COUNTER.sub("/_N", name) if options.loose_names and isinstance(name, str) else name


def compare_lists(what: str, keys: Any, want: Any, got: Any, options: argparse.Namespace) -> tuple[list[str], int]:
    """Compares two lists in any order. Returns the differences and how many entries agree."""

    def rows(items: Any) -> Any:
        return collections.Counter((plain(i["name"], options), *(i[k] for k in keys[1:])) for i in items)

    want, got = rows(want), rows(got)
    surplus = collections.defaultdict(list)
    for name, *rest in (got - want).elements():
        surplus[name].append(rest)
    notes = []
    for name, *rest in (want - got).elements():
        notes.append(f"{what} {name}: want {rest}, got {surplus[name].pop() if surplus[name] else 'nothing'}")
    notes += [f"{what} {name}: not wanted, got {rest}" for name, left in surplus.items() for rest in left]
    return notes, sum((want & got).values())


def compare_placement(want: Any, got: Any, options: argparse.Namespace) -> tuple[list[str], int]:
    error = (got.get("errors") or [{}])[0]
    if got["ok"] is not want["ok"]:
        return [f"want {want.get('errors', 'ok')}, got {error or got['ok']}"], 0
    if not want["ok"]:
        wanted = want["errors"][0]
        same = error.get("kind") == wanted["kind"] and (
            wanted["node"] is None or plain(error.get("node"), options) == plain(wanted["node"], options)
        )
        return [] if same else [f"want {wanted}, got {error}"], 0
    if "digest" in want:
        return [] if digest(got) == want["digest"] else [f"want {want['digest']}, got {digest(got)}"], 0
    notes, agreeing = compare_lists("node", NODE_KEYS, want["nodes"], got["nodes"], options)
    return notes + compare_lists("call", CALL_KEYS, want["calls"], got["calls"], options)[0], agreeing


def compare_refusal(want: Any, done: Any, command: list[str]) -> list[str]:
    # A path that the message repeats must not count as naming the cause.
    message = done.stderr.decode(errors="replace").replace(command[command.index("place") + 1], "MODEL").strip()
    notes = [f"exit status: want 2, got {done.returncode}"] if done.returncode != 2 else []
    if done.stdout.strip():
        notes.append("want nothing on standard output")
    if not re.search(want["refused"], message, re.I):
        notes.append(f"want a message that matches /{want['refused']}/, got {message[-300:]!r}")
    if "but_not" in want and re.search(want["but_not"], message, re.I):
        notes.append(f"the message must not match /{want['but_not']}/, got {message[-300:]!r}")
    return notes


def command_for(case: Any, folder: pathlib.Path, options: argparse.Namespace) -> list[str]:
    if "spec" in case:
        return [options.binary, "name", case["spec"], "--json"]
    devices = options.cases / "devices" / f"{case['devices']}.txt"
    return [
        options.binary,
        "place",
        str(folder / case["model"]),
        "--devices",
        str(devices),
        *place_flags(case),
        "--json",
    ]


def check(case: Any, command: list[str], options: argparse.Namespace, limited: bool) -> tuple[list[str], int]:
    """Returns the differences (none for a pass) and the number of nodes that agree."""
    want = case["expected"]
    cap = ["sh", "-c", f'ulimit -v {BAD_KIB} && exec "$@"', "sh"] if limited else []
    try:
        done = subprocess.run(
            cap + command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=BAD_SECONDS if limited else options.timeout,
        )
    except subprocess.TimeoutExpired as problem:
        return [f"no answer in {problem.timeout:.0f} s"], 0
    except OSError as problem:
        return [str(problem)], 0
    if done.returncode < 0 or b"panicked at" in done.stderr:
        return [
            f"signal {-done.returncode}" if done.returncode < 0 else "panic",
            done.stderr.decode(errors="replace").strip()[-300:],
        ], 0
    if "refused" in want:
        return compare_refusal(want, done, command), 0
    try:
        got = json.loads(done.stdout)
        if "spec" in case:
            keys = NAME_KEYS if want["valid"] else NAME_KEYS[:1]
            notes, agreeing = [f"{k}: want {want[k]!r}, got {got[k]!r}" for k in keys if got[k] != want[k]], 0
        else:
            notes, agreeing = compare_placement(want, got, options)
    except (ValueError, LookupError, TypeError, AttributeError) as problem:
        return [
            f"exit status {done.returncode}, not the contract's JSON ({problem!r})",
            done.stderr.decode(errors="replace").strip()[-300:],
        ], 0
    status = 0 if want.get("ok", want.get("valid")) else 1
    if done.returncode != status:
        notes.append(f"exit status: want {status}, got {done.returncode}")
    return notes, agreeing


def run_group(group: str, work: pathlib.Path, options: argparse.Namespace) -> tuple[int, int]:
    with gzip.open(options.cases / f"{group}.jsonl.gz") as lines:
        cases = [c for c in map(json.loads, lines) if fnmatch.fnmatchcase(c["name"], options.case)]
    if not cases:
        return 0, 0
    for archive in {case.get("archive", group) for case in cases}:
        if (options.cases / f"{archive}.tar.gz").exists():
            unpack(options.cases / f"{archive}.tar.gz", work / archive)
    for case in cases:
        if "make" in case:
            make(work / group / case["model"], *case["make"])
    commands = [command_for(case, work / case.get("archive", group), options) for case in cases]
    limited = group == "bad"  # timed, so one at a time
    with concurrent.futures.ThreadPoolExecutor(1 if limited else options.jobs) as pool:
        results = list(pool.map(lambda case, command: check(case, command, options, limited), cases, commands))
    for case, command, (notes, _) in zip(cases, commands, results):
        if notes and options.verbose:
            print(f"FAIL {group}/{case['name']}\n  $ {shlex.join(command)}")
            for note in notes[:5] + ([f"... and {len(notes) - 5} more"] if len(notes) > 5 else []):
                print("  " + note)
    passed = sum(not notes for notes, _ in results)
    nodes = sum(len(case["expected"].get("nodes", ())) for case in cases)
    print(
        f"{group}: {passed}/{len(cases)} cases" + (f", {sum(n for _, n in results)}/{nodes} nodes" if nodes else ""),
        flush=True,
    )
    return passed, len(cases) - passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=os.path.abspath)
    parser.add_argument("--cases", type=pathlib.Path, default=HERE.parents[1] / "tests/placement/cases")
    parser.add_argument(
        "--group", action="append", help="names, scenarios, random, real, signature, wild or bad; may be repeated"
    )
    parser.add_argument("--case", default="*", help="a case name or a shell pattern")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the first differences of each failing case")
    parser.add_argument("--keep", type=pathlib.Path, help="unpack the graphs into this folder and leave them there")
    parser.add_argument("--loose-names", action="store_true", help="ignore the /_N counters in names (for debugging)")
    parser.add_argument("--jobs", type=int, default=min(4, os.cpu_count() or 1))
    parser.add_argument("--timeout", type=float, default=60, help="seconds a case; `bad` always has 10")
    options = parser.parse_args()
    groups = sorted(path.name.split(".")[0] for path in options.cases.glob("*.jsonl.gz"))
    for group in set(options.group or ()) - set(groups):
        parser.error(f"no group {group} in {options.cases}")
    with tempfile.TemporaryDirectory() as scratch:
        counts = [run_group(group, options.keep or pathlib.Path(scratch), options) for group in options.group or groups]
    passed, failed = sum(c[0] for c in counts), sum(c[1] for c in counts)
    if not passed + failed:
        print("no case matches", file=sys.stderr)
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
