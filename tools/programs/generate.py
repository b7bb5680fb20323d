"""Rebuilds tests/programs/cases from what real XLA said about programs.py. Needs no accelerator.

With Python 3.12, make three environments:

    pip install jax==0.12.1 jax-cuda12-pjrt==0.12.1 jax-cuda12-plugin==0.12.1 nvidia-cuda-nvcc-cu12 protobuf
    pip install jax==0.7.2 jax-cuda12-pjrt==0.7.2 jax-cuda12-plugin==0.7.2 nvidia-cuda-nvcc-cu12
    pip install jax==0.4.35 jaxlib==0.4.35

    python tools/programs/record.py WORK                             in each of them
    python tools/programs/generate.py WORK tests/programs/cases      in the first
"""

import gzip
import json
import math
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import oracle
from plan import LATEST, Entry, entries
from record import DUMP_FILES

Json = dict[str, Any]


def or_null(value: Any, told: bool) -> Any:
    """Marks a true value that the input does not tell: the answer may be that, or null."""
    return value if told else {"or_null": value}


def expectation(entry: Entry, folder: Path, text: str, form: str) -> Json:
    facts, from_dump, named = json.loads((folder / "facts.json").read_text()), form == "dump", form != "bare"
    dumped = oracle.decode("HloProto", next(folder.glob("*after_optimizations.hlo.pb")).read_bytes())
    if form in ("dump", "file"):
        proto = dumped.hlo_module
    else:
        proto = oracle.decode("HloModuleProto", (folder / "compiled.pb").read_bytes())
    module = oracle.Module(proto, math.prod(entry.axes.values()))
    assert not module.bare_loops, f"{entry.name} has a count that XLA does not confirm"

    def array(shape: oracle.Message, known: Json, shape_told: bool, spec_told: bool) -> Json:
        told = {"shape": shape_told, "spec": spec_told and named}
        whole = {key: or_null(value, told[key]) for key, value in known.items()}
        return {"dtype": oracle.dtype(shape), "shard_shape": list(shape.dimensions), **whole}

    def paired(arrays: list[oracle.Message], key: str) -> list[tuple[oracle.Message, Json]]:
        return list(zip(arrays, facts[key] or [{}] * len(arrays), strict=True))

    sizes, parameters = oracle.parameter_bytes(dumped), []
    for parameter, known in paired(module.parameters(), "parameters"):
        told = from_dump or parameter.HasField("sharding")
        name, size = parameter.metadata.op_name or None, sizes[parameter.parameter_number]
        parameters.append({"name": name, "bytes": size, **array(parameter.shape, known, told, told)})
    memory = {"argument_bytes": sum(sizes.values())}
    if analysis := facts["memory"]:
        memory = {
            "argument_bytes": analysis["argument"],
            "output_bytes": analysis["output"] - oracle.result_table_bytes(dumped),
            "alias_bytes": analysis["alias"],
            "temp_bytes": or_null(analysis["temp"], from_dump),
        }
    results = paired(oracle.leaves(module.root().shape), "outputs")
    return {
        "device_count": module.count,
        "mesh": or_null([{"name": name, "size": size} for name, size in entry.axes.items()], named),
        "collectives": [
            {**found, "axes": or_null(oracle.spanned_axes(found, entry.axes), named)}
            for found in module.collectives(text)
        ],
        "parameters": parameters,
        "outputs": [array(shape, known, from_dump, False) for shape, known in results],
        "memory": memory,
    }


def store(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def write_case(entry: Entry, folder: Path, form: str, out: Path) -> Json:
    """Stores the input of a case, and gives the case."""
    name = entry.name if form == "text" else f"{entry.name}-{form}"
    text = next(folder.glob("*after_optimizations.txt" if form in ("dump", "file") else "compiled.hlo")).read_text()
    if form == "uncounted":
        text, loops = re.subn(r"(?m)( while\(.*), backend_config=.*$", r"\1", text)
        assert loops and "known_trip_count" not in text
    path = f"compiled/{name}" if form == "dump" else f"compiled/{name}.hlo"
    if form == "dump":
        for file in folder.iterdir():
            if file.name.endswith(DUMP_FILES):
                store(out / path / file.name, file.read_text())
    else:
        store(out / path, text)
    names_its_mesh = form == "dump" and entry.version != "0.4.35"
    group = "older" if entry.version != LATEST else {"dump": "dump", "uncounted": "written"}.get(form, entry.platform)
    return {
        "name": name,
        "group": group,
        "input": path,
        "args": [] if form == "bare" or names_its_mesh else ["--shape", entry.shape],
        "jax": entry.version,
        "expect": expectation(entry, folder, text, form),
    }


def main(work: Path, out: Path) -> None:
    shutil.rmtree(out / "compiled", ignore_errors=True)
    cases = [write_case(entry, work / entry.name, form, out) for entry in entries() for form in entry.forms.split()]
    assert len({case["name"] for case in cases}) == len(cases), "two cases share a name"
    store(out / "compiled.jsonl", "".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases))
    print(f"{len({entry.program for entry in entries()})} programs, {len(cases)} cases")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
