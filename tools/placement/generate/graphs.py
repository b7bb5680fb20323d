"""Builds GraphDefs with the standard library alone, as binary and as text.

Nothing here checks shapes: placement never looks at them.
"""

import gzip
import json
import pathlib
import struct
from typing import Any

OPS = {
    op["name"]: op for op in map(json.loads, gzip.open(pathlib.Path(__file__).parent.parent / "registry/ops.jsonl.gz"))
}

F32, F64, I32, U8, STR, C64 = "DT_FLOAT", "DT_DOUBLE", "DT_INT32", "DT_UINT8", "DT_STRING", "DT_COMPLEX64"
I64, BOOL, F16, RES, VAR = "DT_INT64", "DT_BOOL", "DT_HALF", "DT_RESOURCE", "DT_VARIANT"
DTYPES = {F32: 1, F64: 2, I32: 3, U8: 4, STR: 7, C64: 8, I64: 9, BOOL: 10, F16: 19, RES: 20, VAR: 21}


def entry(value: Any) -> dict[str, Any]:
    return {"key": (1, "string"), "value": (2, value)}


# message -> field -> (number, type)
SCHEMA = {
    "Graph": {"node": (1, "Node"), "library": (2, "Library"), "versions": (4, "Versions")},
    "Versions": {"producer": (1, "int")},
    "Library": {"function": (1, "Function")},
    "Function": {
        "signature": (1, "Op"),
        "node_def": (3, "Node"),
        "ret": (4, "TextEntry"),
        "attr": (5, "AttrEntry"),
        "control_ret": (6, "TextEntry"),
    },
    "Op": {
        "name": (1, "string"),
        "input_arg": (2, "Arg"),
        "output_arg": (3, "Arg"),
        "attr": (4, "AttrDef"),
        "is_stateful": (17, "bool"),
        "control_output": (20, "string"),
    },
    "Arg": {
        "name": (1, "string"),
        "type": (3, "dtype"),
        "number_attr": (5, "string"),
        "type_list_attr": (6, "string"),
        "handle_data": (7, "Handle"),
    },
    "AttrDef": {"name": (1, "string"), "type": (2, "string"), "default_value": (3, "Attr")},
    "Handle": {"dtype": (1, "dtype"), "shape": (2, "Shape")},
    "Node": {
        "name": (1, "string"),
        "op": (2, "string"),
        "input": (3, "string"),
        "device": (4, "string"),
        "attr": (5, "AttrEntry"),
    },
    "Attr": {
        "list": (1, "List"),
        "s": (2, "string"),
        "i": (3, "int"),
        "f": (4, "float"),
        "b": (5, "bool"),
        "type": (6, "dtype"),
        "shape": (7, "Shape"),
        "tensor": (8, "Tensor"),
        "func": (10, "Func"),
    },
    "List": {"s": (2, "string"), "i": (3, "int"), "type": (6, "dtype"), "shape": (7, "Shape"), "func": (9, "Func")},
    "Tensor": {"dtype": (1, "dtype"), "tensor_shape": (2, "Shape")},
    "Func": {"name": (1, "string")},
    "Shape": {},
    "AttrEntry": entry("Attr"),
    "TextEntry": entry("string"),
}


def varint(n: int) -> bytes:
    out = bytearray()
    n &= (1 << 64) - 1
    while n > 127:
        out.append(n & 127 | 128)
        n >>= 7
    return bytes(out) + bytes([n])


def fields(kind: str, message: Any) -> Any:
    for name, (number, inner) in SCHEMA[kind].items():
        value = message.get(name, [])
        for item in value if isinstance(value, list) else [value]:
            yield name, number, inner, item


def binary(kind: str, message: Any) -> bytes:
    out = []
    for _, number, inner, item in fields(kind, message):
        if inner in ("int", "bool", "dtype"):
            out.append(varint(number << 3) + varint(DTYPES[item] if inner == "dtype" else int(item)))
        elif inner == "float":
            out.append(varint(number << 3 | 5) + struct.pack("<f", item))
        else:
            data = item.encode() if inner == "string" else binary(inner, item)
            out.append(varint(number << 3 | 2) + varint(len(data)) + data)
    return b"".join(out)


def text(kind: str, message: Any) -> str:
    parts = []
    for name, _, inner, item in fields(kind, message):
        if inner in SCHEMA:
            parts.append(
                ("\n" if inner in ("Node", "Library", "Function", "Versions") else "")
                + f"{name} {{ {text(inner, item)} }}"
            )
        else:
            parts.append(f"{name}: {item if inner == 'dtype' else json.dumps(item)}")
    return " ".join(parts)


SCALAR: tuple[str, dict[str, Any]] = ("shape", {})


def attr_part(value: Any) -> Any:
    if isinstance(value, tuple):
        return value
    if isinstance(value, Function):
        return "func", {"name": value.name}
    if isinstance(value, str):
        return ("type" if value in DTYPES else "s"), value
    return {bool: "b", int: "i", float: "f"}[type(value)], value


def attr_entries(attrs: Any) -> Any:
    out = []
    for key, value in sorted(attrs.items()):
        if isinstance(value, list):
            parts = [attr_part(v) for v in value]
            encoded = {"list": {parts[0][0]: [p[1] for p in parts]} if parts else {}}
        else:
            encoded = dict([attr_part(value)])
        out.append({"key": key, "value": encoded})
    return out


class Value:
    """One output of a node, or the node itself when it has none. `holds` is what is inside a handle."""

    def __init__(self, node: str, ref: Any, dtype: Any = None, is_ref: bool = False, holds: Any = None) -> None:
        self.node, self.ref, self.dtype, self.is_ref, self.holds = node, ref, dtype, is_ref, holds


class Body:
    """The nodes of a main graph or of a function."""

    def __init__(self, graph: "Graph", scope: str = "") -> None:
        self.graph, self.scope = graph, scope
        self.nodes: list[dict[str, Any]] = []
        self.used: dict[str, int] = {}

    def fresh(self, stem: str) -> str:
        count = self.used[stem] = self.used.get(stem, -1) + 1
        return self.scope + (f"{stem}_{count}" if count else stem)

    def many(self, op: Any, *inputs: Any, dev: str = "", near: Any = (), after: Any = (), **attrs: Any) -> list[Value]:
        """Adds a node and returns all its outputs. A list stands for a list argument."""
        spec = op.signature() if isinstance(op, Function) else OPS.get(op, {"name": op})
        for arg, given in zip(spec.get("input_arg", []), inputs):
            if "type_list_attr" in arg:
                attrs.setdefault(arg["type_list_attr"], [v.dtype for v in given])
            if "number_attr" in arg:
                attrs.setdefault(arg["number_attr"], len(given))
            if "type_attr" in arg:
                attrs.setdefault(arg["type_attr"], (given[0] if isinstance(given, list) else given).dtype)
        if near:
            attrs["_class"] = ["loc:@" + getattr(v, "node", v) for v in near]
        name = self.fresh("call" if isinstance(op, Function) else op.lstrip("_"))
        flat = [v for given in inputs for v in (given if isinstance(given, list) else [given])]
        node = {
            "name": name,
            "op": spec["name"],
            "attr": attr_entries(attrs),
            "input": [v.ref for v in flat] + ["^" + n for n in dict.fromkeys(v.node for v in after)],
        }
        if dev:
            node["device"] = dev
        self.nodes.append(node)
        defaults = {a["name"]: a.get("default_value", {}).get("type") for a in spec.get("attr", [])}
        outputs: list[Value] = []
        for arg in spec.get("output_arg", []):
            if "type_list_attr" in arg:
                types = attrs[arg["type_list_attr"]]
            else:
                one = arg.get("type") or attrs.get(arg["type_attr"]) or defaults[arg["type_attr"]]
                types = [one] * attrs.get(arg.get("number_attr"), 1)
            for i, dtype in enumerate(types):
                ref = f"{name}:{len(outputs)}" if outputs else name
                if isinstance(self, Function):
                    ref = f"{name}:{arg['name']}:{i}"
                outputs.append(Value(name, ref, dtype, arg.get("is_ref", False)))
        return outputs or [Value(name, None)]

    def op(self, op: Any, *inputs: Any, **keywords: Any) -> Value:
        return self.many(op, *inputs, **keywords)[0]

    def const(self, dtype: Any = F32, **keywords: Any) -> Value:
        return self.op("Const", dtype=dtype, value=("tensor", {"dtype": dtype, "tensor_shape": {}}), **keywords)

    def variable(self, dtype: Any = F32, **keywords: Any) -> Value:
        handle = self.op("VarHandleOp", dtype=dtype, shape=SCALAR, **keywords)
        handle.holds = dtype
        return handle

    def ref_variable(self, dtype: Any = F32, **keywords: Any) -> Value:
        return self.op("VariableV2", dtype=dtype, shape=SCALAR, **keywords)

    def table(self, **keywords: Any) -> Value:
        handle = self.op("HashTableV2", key_dtype=STR, value_dtype=I64, **keywords)
        handle.holds = "table"
        return handle

    def read(self, handle: Any, **keywords: Any) -> Value:
        return self.op("ReadVariableOp", handle, dtype=handle.holds or F32, **keywords)

    def tensor_list(self, dtype: Any, **keywords: Any) -> Value:
        size = self.const(I32)
        value = self.op("EmptyTensorList", size, size, element_dtype=dtype, **keywords)
        value.holds = dtype
        return value

    def dataset(self, op: Any = "RangeDataset", *inputs: Any, **keywords: Any) -> Value:
        value = self.op(op, *(inputs or [self.const(I64)] * 3), output_types=[I64], output_shapes=[SCALAR], **keywords)
        value.holds = "dataset"
        return value

    def like(self, outputs: Any, function: Any) -> list[Value]:
        for value, result in zip(outputs, function.results):
            value.holds = result.holds
        return outputs

    def call(self, function: Any, *inputs: Any, how: str = "StatefulPartitionedCall", **keywords: Any) -> list[Value]:
        """how: one of the two partitioned ops, or "direct" for a node whose op is the function."""
        if how == "direct":
            return self.like(self.many(function, *inputs, **keywords), function)
        return self.like(self.many(how, list(inputs), f=function, Tout=function.types(), **keywords), function)

    def flow(self, op: Any, first: Any, lower: Any, inputs: Any, keywords: Any) -> list[Value]:
        if lower is not None:
            keywords["_lower_using_switch_merge"] = lower
        if "While" not in op:
            keywords["Tout"] = first.types()
        return self.like(self.many(op, *inputs, **keywords), first)

    def cond(
        self, pred: Any, then: Any, otherwise: Any, *inputs: Any, op: Any = "If", lower: Any = True, **keywords: Any
    ) -> list[Value]:
        return self.flow(op, then, lower, [pred, list(inputs)], dict(keywords, then_branch=then, else_branch=otherwise))

    def case(
        self, index: Value, branches: Any, *inputs: Any, op: Any = "Case", lower: Any = True, **keywords: Any
    ) -> list[Value]:
        return self.flow(op, branches[0], lower, [index, list(inputs)], dict(keywords, branches=branches))

    def loop(
        self, cond: Any, body: Any, *inputs: Any, op: Any = "While", lower: Any = True, **keywords: Any
    ) -> list[Value]:
        return self.flow(op, body, lower, [list(inputs)], dict(keywords, cond=cond, body=body))


class Function(Body):
    def __init__(self, graph: "Graph", name: str, arg_types: Any, attrs: Any) -> None:
        super().__init__(graph)
        self.name, self.attrs = name, attrs
        self.results: list[Value] = []
        self.control: list[str] = []
        pairs = [t if isinstance(t, tuple) else (t, None) for t in arg_types]
        self.args = [Value(f"arg{i}", f"arg{i}", dtype, holds=holds) for i, (dtype, holds) in enumerate(pairs)]

    def returns(self, *results: Any, control: Any = ()) -> "Function":
        self.results, self.control = list(results), list(dict.fromkeys(v.node for v in control))
        return self

    def types(self) -> list[str]:
        return [v.dtype for v in self.results]

    def signature(self) -> dict[str, Any]:
        inputs = [{"name": v.node, "type": v.dtype} for v in self.args]
        for arg, v in zip(inputs, self.args):
            if v.dtype == RES and v.holds in DTYPES:
                arg["handle_data"] = {"dtype": v.holds, "shape": {}}
        return {
            "name": self.name,
            "input_arg": inputs,
            "is_stateful": True,
            "control_output": self.control,
            "output_arg": [{"name": f"out{i}", "type": t} for i, t in enumerate(self.types())],
        }

    def message(self) -> dict[str, Any]:
        return {
            "signature": self.signature(),
            "node_def": self.nodes,
            "attr": attr_entries(self.attrs),
            "ret": [{"key": f"out{i}", "value": v.ref} for i, v in enumerate(self.results)],
            "control_ret": [{"key": n, "value": n} for n in self.control],
        }


class ListFunction(Function):
    """Takes the list `xs` of N floats and the list `rest` of any types, and returns the list `ys` of M floats."""

    def __init__(self, graph: "Graph", count: int, rest: list[str]) -> None:
        super().__init__(graph, f"fn{len(graph.functions)}", [], {})
        graph.functions.append(self)
        self.xs = [Value("xs", f"xs:{i}", F32) for i in range(count)]
        self.rest = [Value("rest", f"rest:{i}", dtype) for i, dtype in enumerate(rest)]

    def signature(self) -> dict[str, Any]:
        defaults = attr_entries({"M": len(self.results), "N": len(self.xs), "T": [v.dtype for v in self.rest]})
        sorts = {"M": "int", "N": "int", "T": "list(type)"}
        return {
            "name": self.name,
            "input_arg": [{"name": "xs", "type": F32, "number_attr": "N"}, {"name": "rest", "type_list_attr": "T"}],
            "output_arg": [{"name": "ys", "type": F32, "number_attr": "M"}],
            "attr": [{"name": d["key"], "type": sorts[d["key"]], "default_value": d["value"]} for d in defaults],
        }

    def message(self) -> dict[str, Any]:
        """The results must be all the values of one list."""
        return dict(super().message(), ret=[{"key": "ys", "value": self.results[0].ref.rpartition(":")[0]}])


class Graph(Body):
    def __init__(self, scope: str = "") -> None:
        super().__init__(self, scope)
        self.functions: list[Function] = []

    def function(self, arg_types: Any, name: str | None = None, **attrs: Any) -> Function:
        """An argument type is a dtype, or (DT_RESOURCE or DT_VARIANT, what it holds)."""
        self.functions.append(Function(self, name or f"fn{len(self.functions)}", arg_types, attrs))
        return self.functions[-1]

    def message(self) -> dict[str, Any]:
        return {
            "node": self.nodes,
            "library": {"function": [f.message() for f in self.functions]},
            "versions": {"producer": 2000},
        }

    def binary(self) -> bytes:
        return binary("Graph", self.message())

    def text(self) -> str:
        return text("Graph", self.message()).replace(" \n", "\n").lstrip() + "\n"
