"""Turns TensorFlow's op and kernel registries into the text that src/analysis/graph/registry.rs reads and describes.

It keeps only what placement looks at: argument types, the attributes that decide them or a kernel, and the kernels.
"""

import collections
from typing import Any

Message = dict[str, Any]
Constraints = dict[str, frozenset[str]]

SORTS = {"type": "t", "list(type)": "l", "int": "i", "bool": "b", "string": "s"}
DEVICES = {"CPU": "C", "GPU": "G", "DEFAULT": "D"}
ALWAYS_ON_HOST = {"TFT_DATASET", "TFT_MUTEX_LOCK", "TFT_STRING"}
CONTAINERS = {"TFT_TENSOR", "TFT_ARRAY", "TFT_RAGGED", "TFT_ITERATOR", "TFT_OPTIONAL", "TFT_PRODUCT", "TFT_FOR_EACH"}


def items(value: Message) -> list[str]:
    """An AttrValue, single or a list. Enum values must be numbers, and strings plain text."""
    found = []
    for content in value.get("list", value).values():
        found += content if isinstance(content, list) else [content]
    words = [str(int(item)) if isinstance(item, bool) else str(item) for item in found]
    assert not any(mark in word for word in words for mark in " \t\n,;=<"), words
    return words


def host_rule(full_type: Message, type_ids: dict[int, str]) -> str:
    """`!` if the output always lives on the host, `!T` if it does when attribute T holds a string."""
    name = type_ids[full_type.get("type_id", 0)]
    if name in ALWAYS_ON_HOST:
        return "!"
    if name == "TFT_VAR":
        return "!" + full_type["s"]
    rules = [host_rule(part, type_ids) for part in full_type.get("args", [])] if name in CONTAINERS else []
    return min(filter(None, rules), default="")


def argument(arg: Message) -> str:
    element = arg.get("type") or arg.get("type_attr") or arg["type_list_attr"]
    count = "*" + arg["number_attr"] if "number_attr" in arg else ""
    return f"{'&' if arg.get('is_ref') else ''}{element}{count}"


def attribute(attr: Message) -> str:
    text = f"{attr['name']}:{SORTS[attr['type']]}"
    if "default_value" in attr:
        text += "=" + ",".join(items(attr["default_value"]))
    if "allowed_values" in attr and attr["type"] == "type":
        text += "<" + ",".join(sorted(set(items(attr["allowed_values"])), key=int))
    return text


def constraints_of(kernel: Message) -> Constraints:
    found: Constraints = {}
    for constraint in kernel.get("constraint", []):
        allowed = frozenset(items(constraint["allowed_values"]))
        found[constraint["name"]] = found.get(constraint["name"], allowed) & allowed
    return found


def merge_along(name: str, kernels: list[Constraints]) -> list[Constraints]:
    """Makes one kernel of those that differ only in what they allow for this attribute."""
    merged: dict[object, Constraints] = {}
    for kernel in kernels:
        rest = (name in kernel, frozenset((key, values) for key, values in kernel.items() if key != name))
        first = merged.setdefault(rest, dict(kernel))
        if name in kernel:
            first[name] |= kernel[name]
    return list(merged.values())


def kernel_words(kernels: list[Message]) -> list[str]:
    heads: dict[str, list[Constraints]] = collections.defaultdict(list)
    for kernel in kernels:
        label = "#" + kernel["label"] if "label" in kernel else ""
        heads[f"{DEVICES[kernel['device_type']]}{kernel.get('priority', '')}{label}"].append(constraints_of(kernel))
    words = []
    for head, alike in sorted(heads.items()):
        for name in sorted({name for kernel in alike for name in kernel}):
            alike = merge_along(name, alike)
        for merged in alike:
            parts = [f"{name}={','.join(sorted(merged[name], key=lambda v: (len(v), v)))}" for name in sorted(merged)]
            words.append(";".join([head, *parts]))
    return words


def op_line(op: Message, kernels: list[Message], exempt: bool, type_ids: dict[int, str]) -> str:
    inputs, outputs = op.get("input_arg", []), op.get("output_arg", [])
    needed = {arg.get(key) for arg in inputs + outputs for key in ("type_attr", "type_list_attr", "number_attr")}
    needed |= {name for kernel in kernels for name in constraints_of(kernel)}
    rules = [host_rule(arg.get("experimental_full_type", {}), type_ids) for arg in outputs]
    needed |= {rule[1:] for rule in rules} | {"element_dtype"}
    columns = [
        [op["name"]],
        ["e"] if exempt else [],
        [argument(arg) for arg in inputs],
        [f"{arg['name']}={argument(arg)}{rule}" for arg, rule in zip(outputs, rules, strict=True)],
        [attribute(attr) for attr in op.get("attr", []) if attr["name"] in needed],
        kernel_words(kernels),
    ]
    return "\t".join(" ".join(words) for words in columns)


def pack(ops: list[Message], kernels: list[Message], exempt: list[str], type_ids: dict[int, str]) -> str:
    by_op = collections.defaultdict(list)
    for kernel in kernels:
        by_op[kernel["op"]].append(kernel)
    ordered = sorted(ops, key=lambda op: op["name"])
    return "".join(op_line(op, by_op[op["name"]], op["name"] in exempt, type_ids) + "\n" for op in ordered)
