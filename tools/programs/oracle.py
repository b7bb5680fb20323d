"""Expected values, read from XLA's `HloModuleProto` and buffer assignment. Parses no program's text.

Needs jax 0.12.1 and protobuf. Knows the programs of CPUs and GPUs, and none of the forms that only a TPU has.
"""

import functools
import json
import math
import operator
import pathlib
import re
from collections.abc import Iterator
from typing import Any

import jaxlib
import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.unknown_fields import UnknownFieldSet
from jaxlib import _hlo

Message = Any  # A message of XLA's hlo.proto or xla_data.proto.
Value = Any  # An integer scalar, a tuple of values, or None for what depends on the data.

KINDS = ("all-reduce", "all-gather", "reduce-scatter", "all-to-all", "collective-permute", "collective-broadcast")
UNCHANGED = ("copy", "bitcast", "convert", "reshape", "opt-barrier")
BRACKETS = str.maketrans("{}", "[]")
ARITHMETIC = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "and": operator.and_}


# ---- XLA's schema and XLA's own expansions ----


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


@functools.cache
def schema() -> descriptor_pool.DescriptorPool:
    """jaxlib ships no generated classes, but its library embeds the descriptors, each ended by a zero."""
    library = (pathlib.Path(jaxlib.__file__).parent / "libjax_common.so").read_bytes()
    pool = descriptor_pool.DescriptorPool()

    @functools.cache
    def add(name: str) -> None:
        start = end = library.index(b"\n" + bytes([len(name)]) + name.encode() + b"\x12")
        while library[end]:
            tag, end = read_varint(library, end)
            length, end = read_varint(library, end)
            end += length if tag & 7 == 2 else 0
        file = descriptor_pb2.FileDescriptorProto.FromString(library[start:end])
        for dependency in file.dependency:
            add(dependency)
        pool.Add(file)

    add("xla/service/hlo.proto")
    return pool


def decode(name: str, data: bytes) -> Message:
    return message_factory.GetMessageClass(schema().FindMessageTypeByName(f"xla.{name}")).FromString(data)


@functools.cache
def expanded(field: str, value: bytes) -> list[list[int]]:
    """Has XLA write compact groups out in full, as it does for a module's fingerprint."""
    module = decode(
        "HloModuleProto",
        _hlo.hlo_module_from_text("""HloModule probe
        ENTRY main {
          one = u32[1] parameter(0)
          ROOT all = u32[1] all-gather(one), dimensions={0}, replica_groups={}
        }""").as_serialized_hlo_module_proto(),
    )
    getattr(module.computations[0].instructions[-1], field).ParseFromString(value)
    text = _hlo.HloModule.from_serialized_hlo_module_proto(module.SerializeToString()).to_string(
        _hlo.HloPrintOptions.fingerprint()
    )
    return sorted(json.loads(re.findall(r"replica_groups=(\{\{.*?\}\})", text)[0].translate(BRACKETS)))


def groups(instruction: Message, count: int) -> list[list[int]]:
    for field in ("iota_collective_device_list", "mesh_axes_replica_group_list"):
        if instruction.HasField(field):
            return expanded(field, getattr(instruction, field).SerializeToString())
    for older in UnknownFieldSet(instruction.collective_device_list):  # where the iota form used to be kept
        return expanded("iota_collective_device_list", older.data)
    listed = instruction.collective_device_list.replica_groups or instruction.replica_groups
    if (
        listed
        and instruction.channel_id
        and instruction.opcode.startswith(("all-reduce", "all-gather", "reduce-scatter"))
    ):
        assert instruction.use_global_device_ids, "these groups name replicas, not devices"
    return sorted(list(group.replica_ids) for group in listed) or [list(range(count))]


# ---- Shapes ----


def dtype(shape: Message) -> str:
    return shape.DESCRIPTOR.fields_by_name["element_type"].enum_type.values_by_number[shape.element_type].name.lower()


def leaves(shape: Message) -> list[Message]:
    if dtype(shape) == "tuple":
        return [leaf for part in shape.tuple_shapes for leaf in leaves(part)]
    return [] if dtype(shape) == "token" else [shape]


def payload_bytes(*shapes: Message) -> int:
    return sum(
        math.prod(leaf.dimensions)
        * _hlo.Shape.scalar_shape(_hlo.PrimitiveType(leaf.element_type)).numpy_dtype().itemsize
        for shape in shapes
        for leaf in leaves(shape)
    )


# ---- The module ----


class Module:
    def __init__(self, proto: Message, count: int):
        self.proto, self.count = proto, count
        self.computations = {c.id: c for c in proto.computations}
        self.entry = self.computations[proto.entry_computation_id]
        self.owner = {i.name: c for c in proto.computations for i in c.instructions}
        self.callers = {
            callee: i
            for c in proto.computations
            for i in c.instructions
            for callee in i.called_computation_ids
            if i.opcode not in ("async-update", "async-done")
        }
        assert len(self.owner) == sum(len(c.instructions) for c in proto.computations), "names are not unique"
        self.executions: dict[str, int | None] = {}
        self.conditional: set[str] = set()
        self.bare_loops = 0
        self.run(self.entry, [], known=True, in_branch=False)
        everything = {
            i.name for c in proto.computations for i in c.instructions if i.opcode.removesuffix("-start") in KINDS
        }
        assert everything == set(self.executions), f"never reached: {everything - set(self.executions)}"

    def operands(self, instruction: Message) -> list[Message]:
        by_id = {i.id: i for i in self.owner[instruction.name].instructions}
        return [by_id[number] for number in instruction.operand_ids]

    def wrappers(self, instruction: Message) -> Iterator[Message]:
        """The fusions, calls and async starts around an instruction, innermost first."""
        caller = self.callers.get(self.owner[instruction.name].id)
        if caller is not None and caller.opcode not in ("while", "conditional"):
            yield caller
            yield from self.wrappers(caller)

    @functools.cache
    def communicates(self, computation_id: int) -> bool:
        return any(
            i.opcode.removesuffix("-start") in KINDS or any(map(self.communicates, i.called_computation_ids))
            for i in self.computations[computation_id].instructions
        )

    def run(self, computation: Message, arguments: list[Value], known: bool, in_branch: bool) -> Value:
        """Steps through a computation on its integer scalars alone, and counts each collective that it passes."""
        values: dict[int, Value] = {}
        for i in computation.instructions:
            inputs = [values[number] for number in i.operand_ids]
            callees = [self.computations[number] for number in i.called_computation_ids]
            if i.opcode.removesuffix("-start") in KINDS:
                before = self.executions.get(i.name, 0)
                self.executions[i.name] = before + 1 if known and before is not None else None
                self.conditional.update([i.name] * in_branch)
                value = None
            elif i.opcode == "parameter":
                value = arguments[i.parameter_number] if arguments else None
            elif i.opcode in ("fusion", "call"):
                value = self.run(callees[0], inputs, known, in_branch)
            elif i.opcode in ("async-start", "custom-call") and callees:
                self.run(callees[0], [], known, in_branch)
                value = None
            elif i.opcode == "conditional":
                for branch, argument in zip(callees, inputs[1:]):
                    self.run(branch, [argument], known, in_branch=True)
                value = None
            elif i.opcode == "while":
                value = self.run_loop(i, inputs[0], known, in_branch)
            else:
                value = scalar(i, inputs)
            values[i.id] = value
        return values[computation.root_id]

    def run_loop(self, loop: Message, state: Value, known: bool, in_branch: bool) -> Value:
        if not any(map(self.communicates, loop.called_computation_ids)):
            return None
        body, condition = (self.computations[number] for number in loop.called_computation_ids)
        trips = 0
        while going := self.run(condition, [state], known, in_branch):
            state, trips = self.run(body, [state], known, in_branch), trips + 1
        config = loop.backend_config or loop.backend_config_payload.value
        if loop.backend_config_payload.HasField("id"):
            config = self.proto.payloads[loop.backend_config_payload.id]
        if annotated := json.loads(config or "{}").get("known_trip_count"):
            assert going == 0 and int(annotated["n"]) == trips, f"{loop.name}: XLA counts {annotated}, not {trips}"
        elif going is not None:
            self.bare_loops += 1
        if going is None:
            self.run(condition, [None], False, in_branch)
            return self.run(body, [None], False, in_branch) and None
        return state

    def source(self, instruction: Message) -> dict[str, Any] | None:
        index = self.proto.stack_frame_index
        for metadata in (i.metadata for i in (instruction, *self.wrappers(instruction))):
            if metadata.source_file:
                return {"file": metadata.source_file, "line": metadata.source_line}
            if metadata.stack_frame_id:
                place = index.file_locations[index.stack_frames[metadata.stack_frame_id - 1].file_location_id - 1]
                return {"file": index.file_names[place.file_name_id - 1], "line": place.line}
        return None

    def collectives(self, text: str) -> Iterator[dict[str, Any]]:
        """`text` only settles a name: XLA prints some wrapped collectives under their wrapper's."""
        for computation in self.proto.computations:
            for i in computation.instructions:
                if i.name in self.executions:
                    names = (x.name for x in (i, *self.wrappers(i)))
                    yield {
                        "name": next(n for n in names if f"%{n} = " in text or f" {n} = " in text),
                        **self.collective(i),
                        "executions": self.executions[i.name],
                        "conditional": i.name in self.conditional,
                        "source": self.source(i),
                    }

    def collective(self, i: Message) -> dict[str, Any]:
        kind = i.opcode.removesuffix("-start")
        pairs = sorted([pair.source, pair.target] for pair in i.source_target_pairs)
        members = {"groups": None, "pairs": pairs} if pairs else {"groups": groups(i, self.count), "pairs": None}
        result = i.shape.tuple_shapes[1] if i.opcode in ("all-gather-start", "collective-permute-start") else i.shape
        return {
            "kind": kind,
            "scope": "devices",
            **members,
            "operand_bytes": payload_bytes(*(operand.shape for operand in self.operands(i))),
            "result_bytes": payload_bytes(result),
        }

    def parameters(self) -> list[Message]:
        found = (i for i in self.entry.instructions if i.opcode == "parameter" and leaves(i.shape))
        return sorted(found, key=lambda i: i.parameter_number)

    def root(self) -> Message:
        return next(i for i in self.entry.instructions if i.id == self.entry.root_id)


def scalar(i: Message, inputs: list[Value]) -> Value:
    if i.opcode == "tuple":
        return tuple(inputs)
    if i.opcode == "constant" and not i.shape.dimensions:
        return next((int(v) for kind in ("s32s", "u32s", "s64s", "preds") for v in getattr(i.literal, kind)), None)
    if i.opcode == "and" and 0 in inputs:
        return 0
    if not inputs or None in inputs:
        return None
    if i.opcode == "get-tuple-element":
        return inputs[0][i.tuple_index]
    if i.opcode in UNCHANGED:
        return inputs[0] if dtype(i.shape) in ("s32", "u32", "s64", "pred", "tuple") else None
    if i.opcode == "copy-start":
        return inputs[0], inputs[0]
    if i.opcode == "copy-done":
        return inputs[0][1]
    if i.opcode == "compare":
        return int(getattr(operator, i.comparison_direction.lower())(*inputs))
    return ARITHMETIC[i.opcode](*inputs) if i.opcode in ARITHMETIC else None


def spanned_axes(collective: dict[str, Any], mesh: dict[str, int]) -> list[str]:
    """The mesh axes along which the members of some group or pair differ."""
    sets = [np.unravel_index(members, tuple(mesh.values())) for members in collective["groups"] or collective["pairs"]]
    return [name for axis, name in enumerate(mesh) if any(len(set(members[axis])) > 1 for members in sets)]


def result_table_bytes(dumped: Message) -> int:
    """The size of the table of pointers that a tuple of results needs, which XLA counts among the outputs."""
    entry = next(c for c in dumped.hlo_module.computations if c.id == dumped.hlo_module.entry_computation_id)
    if dtype(entry.program_shape.result) != "tuple":
        return 0
    (size,) = (a.size for a in dumped.buffer_assignment.buffer_allocations if a.is_tuple and a.maybe_live_out)
    return size


def parameter_bytes(dumped: Message) -> dict[int, int]:
    """What the buffer assignment of a dumped `HloProto` sets aside for each parameter."""
    return {
        a.parameter_number: a.size
        for a in dumped.buffer_assignment.buffer_allocations
        if a.is_entry_computation_parameter
    }
