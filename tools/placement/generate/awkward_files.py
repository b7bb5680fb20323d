"""Makes the files of the `bad` group, which the runner writes afresh each time, and small SavedModels.

A case's "make" is the name of a function here and its arguments. The function returns the file's bytes.
"""

import gzip
import hashlib
import io
import zipfile
from typing import Any

from graphs import (
    DTYPES,
    F32,
    Body,
    Graph,
    Value,
    binary,
    varint,
)


def field(number: int, *parts: Any) -> bytes:
    data = b"".join(p.encode() if isinstance(p, str) else p for p in parts)
    return varint(number << 3 | 2) + varint(len(data)) + data


def number(index: int, value: Any) -> bytes:
    return varint(index << 3) + varint(value)


def node(name: str, op: str, inputs: Any = (), device: str = "", **attrs: Any) -> bytes:
    """One node of a GraphDef. The attributes are encoded AttrValues."""
    return field(
        1,
        field(1, name),
        field(2, op),
        *(field(3, i) for i in inputs),
        field(4, device) if device else b"",
        *(field(5, field(1, key), field(2, value)) for key, value in attrs.items()),
    )


FLOAT = number(6, DTYPES[F32])
VERSIONS = field(4, number(1, 2000))


def saved_model(graph: Graph, signatures: Any) -> bytes:
    """signatures: key -> outputs. An output is a tensor's name, or three of them for a sparse tensor."""

    def info(output: Any) -> bytes:
        return (
            field(1, output) if isinstance(output, str) else field(4, *(field(i, t) for i, t in enumerate(output, 1)))
        )

    entries = [
        field(
            5,
            field(1, key),
            field(2, *(field(2, field(1, f"output_{i}"), field(2, info(o))) for i, o in enumerate(outputs))),
        )
        for key, outputs in signatures.items()
    ]
    return number(1, 1) + field(2, field(1, field(4, "serve")), field(2, graph.binary()), *entries)


def layers(body: Body, x: Value, count: int) -> Value:
    for i in range(count):
        x = body.op("Relu", body.op("MatMul", x, body.const(), dev=f"/device:GPU:{i % 2}"))
    body.op("AsString", x)
    return x


def small_graph(count: int) -> Graph:
    g = Graph()
    layers(g, g.op("Placeholder", dtype=F32), count)
    return g


# Files that are no model.


def empty() -> bytes:
    return b""


def cut_binary(count: int) -> bytes:
    nodes = [binary("Graph", {"node": n}) for n in small_graph(count).nodes]
    return b"".join(nodes[:count]) + nodes[count][:-5]


def cut_text(line: int) -> bytes:
    lines = small_graph(line).text().splitlines(keepends=True)
    return ("".join(lines[: line - 1]) + lines[line - 1].split("attr {")[0] + "attr { key:").encode()


def onnx(opset: int) -> bytes:
    def value(name: str) -> bytes:
        return field(1, name) + field(2, field(1, number(1, 1), field(2, field(1, number(1, 4)))))

    graph = [
        field(1, field(1, "x"), field(2, "y"), field(3, "relu"), field(4, "Relu")),
        field(2, "main_graph"),
        field(11, value("x")),
        field(12, value("y")),
    ]
    return number(1, 8) + field(2, "pytorch") + field(3, "2.1.0") + field(7, *graph) + field(8, number(2, opset))


def lfs_pointer(size: int) -> bytes:
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(bytes(size % 99)).hexdigest()}\nsize {size}\n".encode()


# Graphs that have no answer.


def recursion(length: int) -> bytes:
    """`main` calls into a ring of functions. With length 1 the function calls itself."""
    g = Graph()
    ring = [g.function([F32]) for _ in range(length)]
    for f in ring:
        f.returns(f.args[0])  # so that the callers know its result type
    main = g.function([F32], "main")
    for f, callee in zip([main] + ring, ring + ring[:1]):
        f.returns(*f.call(callee, f.op("Neg", f.args[0])))
    return g.binary()


def nested_calls(levels: int, calls_per_level: int) -> bytes:
    g = Graph()
    callee = g.function([F32])
    callee.returns(callee.op("Neg", callee.args[0], dev="/device:GPU:1"))
    for level in range(1, levels + 1):
        f = g.function([F32], "main" if level == levels else None)
        x = f.args[0]
        for _ in range(calls_per_level):
            (x,) = f.call(callee, x, how="PartitionedCall")
        callee = f.returns(x)
    return g.binary()


def deep_binary(depth: int) -> bytes:
    """A call whose `f` has an attribute that is a function with an attribute that is a function, and so on."""
    heads, size = [], 0
    for _ in range(depth):
        for before, index in ((field(1, "a"), 2), (field(1, "fn0"), 2), (b"", 10)):
            heads.append(before + varint(index << 3 | 2) + varint(size))
            size += len(heads[-1])
    g = Graph()
    g.function([])
    return node("call", "PartitionedCall", Tin=field(1), Tout=field(1), f=b"".join(reversed(heads))) + g.binary()


def deep_text(depth: int) -> bytes:
    g = Graph()
    g.function([])
    return (
        'node { name: "call" op: "PartitionedCall"\nattr { key: "Tin" value { list {} } }\nattr { key: "Tout" value { list {} } }\n'
        + 'attr { key: "f" value {\n'
        + 'func { name: "fn0" attr { key: "a" value {\n' * depth
        + "} } }\n" * depth
        + "} } }\n"
        + g.text()
    ).encode()


def cycle(length: int) -> bytes:
    return b"".join(node(f"n{i}", "Neg", [f"n{(i - 1) % length}"], T=FLOAT) for i in range(length)) + VERSIONS


def duplicate_names(count: int) -> bytes:
    g = small_graph(count)
    g.nodes.append(g.nodes[count])
    return g.binary()


# Graphs that must be answered.


def chain(length: int) -> bytes:
    """Listed last node first, and each node has to wait for the one after it in the file."""
    nodes = [
        node(f"n{i}", "Neg", [f"n{i - 1}"], "/device:GPU:1" if i % 1000 == 7 else "", T=FLOAT)
        for i in range(length - 1, 0, -1)
    ]
    return b"".join(nodes) + node("n0", "Placeholder", dtype=FLOAT) + VERSIONS


def plain_binary(count: int) -> bytes:
    return small_graph(count).binary()


def windows_text(count: int) -> bytes:
    lines = ['# node { name: "commented_out" }'] + [
        line + ' # a } and a " in a comment' for line in small_graph(count).text().splitlines()
    ]
    return "\r\n".join(lines + ["# no line end after this"]).encode("utf-8-sig")


def gzipped(count: int) -> bytes:
    return gzip.compress(plain_binary(count), mtime=0)


def plain_saved_model(count: int) -> bytes:
    g = Graph()
    f = g.function([F32], "serve")
    (y,) = g.call(f.returns(layers(f, f.args[0], count)), g.op("Placeholder", dtype=F32))
    return saved_model(g, {"serving_default": [y.node + ":0"]})


def zipped(count: int, folder: str) -> bytes:
    files = {
        "fingerprint.pb": number(1, count),
        "variables/variables.data-00000-of-00001": bytes(4096),
        "assets/": b"",
        "saved_model.pb": plain_saved_model(count),
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(folder + name), data, zipfile.ZIP_DEFLATED if data else zipfile.ZIP_STORED)
    return packed.getvalue()


def frozen(megabytes: int) -> bytes:
    floats = megabytes * 250_000
    value = field(8, number(1, DTYPES[F32]), field(2, field(2, number(1, floats))), field(4, b"\0\0\x80\x3f" * floats))
    return b"".join(
        [
            node("x", "Placeholder", dtype=FLOAT),
            node("weights", "Const", dtype=FLOAT, value=value),
            node("y", "Mul", ["x", "weights"], "/device:GPU:1", T=FLOAT),
            VERSIONS,
        ]
    )
