"""Exports the wheel's op and kernel registries: www/data/registry.txt.gz for us, ops.jsonl.gz for the generators.

    CACHE/venv/bin/python export_registry.py CACHE/oracle

It prints the tables that the engine's code mirrors, to be compared by eye after a move to another TensorFlow.
"""

import base64
import gzip
import json
import pathlib
import subprocess
import sys
import tempfile
from typing import Any

from google.protobuf import json_format
from pack import DEVICES, pack
from tensorflow.core.framework import full_type_pb2, kernel_def_pb2, op_def_pb2
from tensorflow.python.framework import kernels as python_kernels

HERE = pathlib.Path(__file__).resolve().parent


def key(kernel: Any) -> tuple[str, str, bytes]:
    return kernel.op, kernel.device_type, kernel.SerializeToString(deterministic=True)


def as_dict(message: Any, **options: bool) -> dict[str, Any]:
    return json_format.MessageToDict(message, preserving_proto_field_name=True, **options)


def with_plain_strings(value: Any) -> Any:
    """JSON has the bytes of an AttrValue in base64."""
    if isinstance(value, list):
        return [with_plain_strings(item) for item in value]
    if not isinstance(value, dict) or "type_id" in value:
        return value
    plain = {name: with_plain_strings(item) for name, item in value.items()}
    if "s" in plain:
        texts = plain["s"] if isinstance(plain["s"], list) else [plain["s"]]
        plain["s"] = [base64.b64decode(text).decode(errors="replace") for text in texts]
    return plain


def write(path: pathlib.Path, text: str) -> None:
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def main(oracle: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        tables = json.loads(subprocess.check_output([oracle, "registry", folder]))
        ops = op_def_pb2.OpList.FromString(pathlib.Path(folder, "ops.pb").read_bytes()).op
        every = kernel_def_pb2.KernelList.FromString(pathlib.Path(folder, "kernels.pb").read_bytes()).kernel
    kernels = sorted((kernel for kernel in every if kernel.device_type in DEVICES), key=key)

    plain = [
        with_plain_strings([as_dict(item, use_integers_for_enums=True) for item in part]) for part in (ops, kernels)
    ]
    type_ids = {number: name for name, number in full_type_pb2.FullTypeId.items()}
    packed = pack(plain[0], plain[1], tables.pop("input_colocation_exempt_ops"), type_ids)
    write(HERE.parents[2] / "www/data/registry.txt.gz", packed)

    for op in ops:
        for field in ("summary", "description", "deprecation"):
            op.ClearField(field)
        for part in (*op.input_arg, *op.output_arg, *op.attr):
            part.ClearField("description")
    write(HERE / "ops.jsonl.gz", "\n".join(json.dumps(as_dict(op), sort_keys=True) for op in ops))

    print(len(ops), "ops,", len(kernels), "kernels")
    print(json.dumps(tables))
    in_python = {key(k) for k in python_kernels.get_all_registered_kernels().kernel if k.device_type in DEVICES}
    differing = sorted({op for op, *_ in in_python ^ set(map(key, kernels))})
    print("ops whose kernels differ under `import tensorflow`:", differing)


if __name__ == "__main__":
    main(sys.argv[1])
