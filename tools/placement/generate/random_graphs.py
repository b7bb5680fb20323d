"""Seeded random graphs that mix the rules of scenarios.py."""

import random
from typing import Any

from graphs import (
    BOOL,
    F16,
    F32,
    F64,
    I32,
    I64,
    RES,
    STR,
    VAR,
    Body,
    Function,
    Graph,
    Value,
)

NUMBERS = [F32, F32, F32, F32, I32, I32, I64, F64, F16]


class Maker:
    def __init__(self, rng: random.Random, devices: list[str], soft: bool) -> None:
        self.rng, self.soft, self.graph = rng, soft, Graph()
        self.session = False
        self.devices = [dict(p.split(":", 1) for p in d[1:].split("/")) for d in devices]
        self.pinned = rng.choice([0.1, 0.3, 0.6] if soft else [0.05, 0.15, 0.3])
        self.grouped = rng.choice([0, 0.05, 0.15] if soft else [0, 0, 0.04])
        self.functions_left = rng.choice([0, 3, 6, 10, 16])

    def device(self) -> str:
        rng = self.rng
        d = rng.choice(self.devices)
        kind, index = d["device"].split(":")
        if self.soft and rng.random() < 0.12:
            kind, index = rng.choice([("GPU", "7"), ("GPU", "0"), ("CPU", "5"), ("TPU", "0")])
        job, task, local = f"/job:{d['job']}", f"/task:{d['task']}", f"/device:{kind}:{index}"
        if rng.random() < 0.002:
            return rng.choice(["/job:nowhere", "cpu:0", "/device:GPU:x"])
        return rng.choice(
            [
                local,
                local,
                f"{job}/replica:0{task}{local}",
                job + task + local,
                job + task,
                job,
                f"/device:{kind}:*",
                f"/{kind.lower()}:{index}" if kind != "TPU" else local,
            ]
        )

    def extras(self, pool: list[Value], pin: bool = True) -> Any:
        rng, made = self.rng, [v for v in pool if not v.node.startswith("arg")]
        out: dict[str, Any] = {}
        if pin and rng.random() < self.pinned:
            out["dev"] = self.device()
        if pool and rng.random() < self.grouped:
            out["near"] = rng.sample(pool, min(len(pool), rng.choice([1, 1, 2])))
        if made and rng.random() < 0.08:
            out["after"] = rng.sample(made, min(len(made), rng.choice([1, 2])))
        return out

    def take(self, b: Body, pool: list[Value], dtype: Any, holds: Any = None) -> Value:
        """A value of this type: mostly a recent one, else a new source."""
        fits = [v for v in pool if (v.dtype, v.holds) == (dtype, holds)]
        if fits and self.rng.random() < 0.85:
            return self.rng.choice(fits[-4:])
        extras = self.extras(pool, pin=self.soft or not holds)
        if dtype == RES:
            value = b.table(**extras) if holds == "table" else b.variable(holds, **extras)
        elif dtype == VAR:
            value = b.dataset(**extras) if holds == "dataset" else b.tensor_list(holds, **extras)
        elif b is self.graph and self.rng.random() < 0.3:
            value = b.op("Placeholder", dtype=dtype, **extras)
        else:
            value = b.const(dtype, **extras)
        pool.append(value)
        return value

    def some_type(self) -> Any:
        return self.rng.choice(
            [(t, None) for t in NUMBERS + [STR, BOOL]]
            + [(RES, F32)] * 3
            + [(RES, I64), (RES, "table"), (VAR, F32), (VAR, STR), (VAR, "dataset")]
        )

    def function(self, arg_types: Any, result_types: Any, depth: int, forward: bool = False, **attrs: Any) -> Function:
        self.functions_left -= 1
        f = self.graph.function(arg_types, **attrs)
        pool = list(f.args)
        effects = self.fill(f, pool, self.rng.randint(0, 6), depth + 1)
        results = []
        for i, kind in enumerate(result_types):
            value = f.args[i] if forward and kind[0] == RES else self.take(f, pool, *kind)
            if self.rng.random() < 0.4:
                value = f.op("Identity", value)
                value.holds = kind[1]
            results.append(value)
        return f.returns(*results, control=effects[-2:])

    def structure(self, b: Body, pool: list[Value], depth: int) -> list[Value]:
        rng = self.rng
        args = [self.some_type() for _ in range(rng.randint(0, 3))]
        results = [t for t in (self.some_type() for _ in range(rng.randint(0, 3))) if t[0] != RES or rng.random() < 0.6]
        kind = rng.choice(["call", "call", "call", "if", "while", "case"])
        marks: Any = rng.choice([{}] * 14 + [{"_XlaMustCompile": True}, {"_XlaMustCompile": False}])
        lower = rng.choice([True] * 8 + [False, None])
        attrs: Any = rng.choice([{}] * 10 + [{"_noinline": True}, {"_noinline": False}, {"api_implements": "api"}])
        if kind == "while":
            args = [(I32, None)] + args
        inputs = [self.take(b, pool, *t) for t in args]
        if kind == "call":
            how = rng.choice(["StatefulPartitionedCall", "PartitionedCall", "direct"])
            if rng.random() < (0.5 if self.session else 0.15):
                marks = dict(marks, _lower_as_multi_device_function=True)
            f = self.function(args, results, depth, **attrs)
            made = b.call(f, *inputs, how=how, **marks, **self.extras(pool))
            if rng.random() < 0.2:
                made += b.call(f, *[self.take(b, pool, *t) for t in args], how=how, **self.extras(pool))
            return made
        results = [t for t in results if t[0] != RES]
        stateless = rng.choice(["", "Stateless"])
        if kind == "while":
            cond, body = self.function(args, [(BOOL, None)], depth), self.function(args, args, depth, True, **attrs)
            return b.loop(cond, body, *inputs, op=stateless + "While", lower=lower, **marks, **self.extras(pool))
        branches = [self.function(args, results, depth, **attrs)]
        branches += [self.function(args, results, depth) for _ in range(1 if kind == "if" else rng.randint(0, 2))]
        if kind == "if":
            pred = self.take(b, pool, BOOL)
            return b.cond(
                pred, branches[0], branches[1], *inputs, op=stateless + "If", lower=lower, **marks, **self.extras(pool)
            )
        index = self.take(b, pool, I32)
        return b.case(index, branches, *inputs, op=stateless + "Case", lower=lower, **marks, **self.extras(pool))

    def step(self, b: Body, pool: list[Value]) -> list[Value]:
        rng = self.rng
        number, real = rng.choice(NUMBERS), rng.choice([F32, F32, F64, F16])

        def take(*kind: Any) -> Value:
            return self.take(b, pool, *kind)

        def add(op: str, *inputs: Any, holds: Any = None, on_gpu: bool = True, **attrs: Any) -> Any:
            made = b.many(op, *inputs, **attrs, **self.extras(pool, pin=self.soft or on_gpu))
            made[0].holds = holds
            return made

        def identity() -> Any:
            kind = self.some_type()
            return add("Identity", take(*kind), holds=kind[1])

        def ref() -> Any:
            if b is not self.graph:
                return identity()
            refs = [v for v in pool if v.is_ref]
            if not refs or rng.random() < 0.4:
                return [b.ref_variable(rng.choice([F32, F32, I32, I64]), **self.extras(pool))]
            target = rng.choice(refs)
            return add(rng.choice(["Assign", "AssignAdd"]), target, take(target.dtype))

        held, element = rng.choice([F32, F32, I64, I32]), rng.choice([F32, STR])
        steps = [
            (
                5,
                lambda: add(
                    rng.choice(["Neg", "Square", "Abs", "ZerosLike", "Snapshot", "StopGradient"]), take(number)
                ),
            ),
            (3, lambda: add(rng.choice(["Tanh", "Relu", "Softmax", "Erf", "Digamma"]), take(real))),
            (5, lambda: add(rng.choice(["AddV2", "Mul", "Maximum", "Less", "FloorMod"]), take(number), take(number))),
            (2, lambda: add("MatMul", take(number), take(number), on_gpu=False)),
            (1, lambda: add("AddN", [take(number) for _ in range(3)])),
            (2, lambda: add("Cast", take(number), DstT=rng.choice(NUMBERS + [BOOL]))),
            (
                1,
                lambda: add(
                    rng.choice(["Sum", "Prod", "ArgMax", "Reshape", "Tile"]), take(number), take(I32), on_gpu=False
                ),
            ),
            (1, lambda: add("Unique", take(number), on_gpu=False)),
            (
                4,
                lambda: add(
                    rng.choice(["Shape", "Size", "Rank"]), take(rng.choice([number, number, STR])), on_gpu=False
                ),
            ),
            (5, identity),
            (1, lambda: add("IdentityN", [take(number), take(STR)])),
            (1, lambda: add("NoOp")),
            (2, lambda: add("AsString", take(number), on_gpu=False)),
            (1, lambda: add("StringToHashBucketFast", take(STR), num_buckets=8, on_gpu=False)),
            (3, lambda: add("ReadVariableOp", take(RES, held), dtype=held)),
            (2, lambda: add(rng.choice(["AssignVariableOp", "AssignAddVariableOp"]), take(RES, held), take(held))),
            (0.4, lambda: add("ResourceApplyAdagrad", take(RES, F32), take(RES, F32), take(F32), take(F32))),
            (0.3, lambda: add("ResourceCountUpTo", take(RES, I64), limit=9, T=I64, on_gpu=False)),
            (1, lambda: add("LookupTableFindV2", take(RES, "table"), take(STR), take(I64), on_gpu=False)),
            (3, ref),
            (1, lambda: add("TensorListPushBack", take(VAR, element), take(element), holds=element, on_gpu=False)),
            (0.5, lambda: add("TensorListLength", take(VAR, element), on_gpu=False)),
            (
                0.7,
                lambda: [
                    b.dataset(
                        rng.choice(["PrefetchDataset", "TakeDataset"]),
                        take(VAR, "dataset"),
                        take(I64),
                        **self.extras(pool, pin=self.soft),
                    )
                ],
            ),
        ]
        return rng.choices([s for _, s in steps], [w for w, _ in steps])[0]()

    def fill(self, b: Body, pool: list[Value], count: int, depth: int) -> list[Value]:
        effects: list[Value] = []
        for _ in range(count):
            nested = self.functions_left > 0 and depth < 3 and self.rng.random() < 0.22
            for value in self.structure(b, pool, depth) if nested else self.step(b, pool):
                (pool if value.dtype else effects).append(value)
        return effects


def build(seed: str, device_sets: Any) -> Any:
    rng = random.Random(seed)
    devices = rng.choice(["gpus"] * 5 + ["cluster"] * 4 + ["cpu", "cpus", "remote_gpu", "sparse_ids"])
    maker = Maker(rng, device_sets[devices], soft=rng.random() < 0.75)
    maker.session = rng.random() < 0.5
    how = {"devices": devices, "soft": maker.soft, "function": None, "default": None}
    graph, size = maker.graph, rng.randint(8, 40)
    if maker.session:
        maker.fill(graph, [], size, 0)
    else:
        f = graph.function([maker.some_type() for _ in range(rng.randint(0, 4))], name="main")
        pool = list(f.args)
        effects = maker.fill(f, pool, size, 0)
        f.returns(*rng.sample(pool, min(len(pool), rng.randint(0, 3))), control=effects[-2:])
        how.update(function="main", default=rng.choice([None, rng.choice(device_sets[devices])]))
    if rng.random() < 0.25:  # a file need not list a node after its inputs
        for body in [graph] + graph.functions:
            rng.shuffle(body.nodes)
    return graph, how
