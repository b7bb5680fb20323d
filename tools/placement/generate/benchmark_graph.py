"""Writes a big graph for timing, with about NODES nodes after inlining.

    python3 benchmark_graph.py flat|calls NODES FILE.pb

flat:  every node is in the main graph. Place it with `--main-graph`.
calls: a small file; function `main` calls blocks that call layers and hold a While and an If.
       Place it with `--function main`.
Both are meant for one CPU and two GPUs.
"""

import pathlib
import sys

from graphs import (
    BOOL,
    F32,
    I32,
    RES,
    Body,
    Graph,
    Value,
)


def layer(b: Body, x: Value, weight: Value, device: str = "") -> Value:
    h = b.op("MatMul", x, b.read(weight), dev=device)
    h = b.op("Relu", b.op("AddV2", h, b.const(), dev=device), dev=device)
    return b.op("Reshape", b.op("Mul", h, x, dev=device), b.op("Shape", x), near=[h])


def flat(nodes: int) -> Graph:
    g = Graph()
    x = g.op("Placeholder", dtype=F32)
    while len(g.nodes) < nodes:
        device = f"/device:GPU:{len(g.nodes) // 500 % 2}"
        x = layer(g, x, g.variable(dev=device), device)
    return g


def calls(nodes: int) -> Graph:
    g, pair = Graph(), [F32, (RES, F32)]
    dense = g.function(pair, "dense")
    dense.returns(layer(dense, dense.args[0], dense.args[1]))
    cond, body = g.function([I32, *pair], "cond"), g.function([I32, *pair], "body")
    cond.returns(cond.op("Less", cond.args[0], cond.const(I32)))
    body.returns(body.op("AddV2", body.args[0], body.const(I32)), *body.call(dense, *body.args[1:]), body.args[2])
    block = g.function(pair, "block")
    x, weight = block.args
    for _ in range(8):
        (x,) = block.call(dense, x, weight)
    x = block.loop(cond, body, block.const(I32), x, weight)[1]
    block.returns(*block.cond(block.const(BOOL), dense, dense, x, weight))
    main = g.function([F32], "main")
    x = main.args[0]
    for i in range(max(1, nodes // 197)):  # one block becomes 197 nodes
        device = f"/device:GPU:{i % 2}"
        (x,) = main.call(block, x, main.variable(dev=device), dev=device)
    main.returns(x)
    return g


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("flat", "calls"):
        sys.exit(__doc__)
    pathlib.Path(sys.argv[3]).write_bytes({"flat": flat, "calls": calls}[sys.argv[1]](int(sys.argv[2])).binary())
