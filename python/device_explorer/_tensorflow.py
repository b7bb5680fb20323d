"""Serialises TensorFlow's objects as the graphs that the command reads. It never copies a variable's value."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._errors import InputError, wrong_type
from ._inputs import is_a


def serialized(model: Any, keyword: str) -> tuple[bytes, str | None]:
    """A graph, and the name of the function in it that stands for the object."""
    if type(model).__name__ in ("GraphDef", "MetaGraphDef", "SavedModel") and hasattr(model, "SerializeToString"):
        return model.SerializeToString(), None
    if is_a(model, "tensorflow", "Graph"):
        return model.as_graph_def(add_shapes=True).SerializeToString(), None
    if is_a(model, "tensorflow", "ConcreteFunction"):
        return _library([model]).SerializeToString(), model.function_def.signature.name
    if is_a(model, "tensorflow", "Trackable") and isinstance(getattr(model, "signatures", None), Mapping):
        if not model.signatures:
            hint = "give one of its functions, like `model.f.get_concrete_function(*args)`, or the path of its folder"
            raise InputError("the SavedModel has no signature", [hint])
        return _with_signatures(model.signatures).SerializeToString(), None
    if hasattr(model, "get_concrete_function"):
        hint = "call `.get_concrete_function(*args)` on it"
        raise InputError(f"`{keyword}` is a `tf.function`, which has a graph for each kind of arguments", [hint])
    hints = ["give a path, a concrete function, a graph, or what `tf.saved_model.load` returns"]
    if callable(model):
        hints.insert(0, "trace it first: `tf.function(model).get_concrete_function(*args)`")
    raise wrong_type(keyword, model, *hints)


def _library(functions: list[Any]) -> Any:
    """A GraphDef with no nodes, whose library has these functions and all that they call."""
    import tensorflow

    graph = tensorflow.Graph()
    for function in functions:
        function.add_to_graph(graph)
    # As in a SavedModel, the shapes also tell which resources are variables, and so where those lie.
    return graph.as_graph_def(add_shapes=True)


def _with_signatures(signatures: Mapping[str, Any]) -> Any:
    """A MetaGraphDef with one call for each signature, as `tf.saved_model.save` writes it."""
    from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

    saved = MetaGraphDef(graph_def=_library(list(signatures.values())))
    saved.meta_info_def.tags.append("serve")
    for key, function in signatures.items():
        declared = function.function_def.signature
        call = saved.graph_def.node.add(name=key, op="StatefulPartitionedCall")
        call.attr["f"].func.name = declared.name
        call.attr["Tin"].list.type.extend(argument.type for argument in declared.input_arg)
        call.attr["Tout"].list.type.extend(argument.type for argument in declared.output_arg)
        for argument in declared.input_arg:
            placeholder = saved.graph_def.node.add(name=f"{key}_{argument.name}", op="Placeholder")
            placeholder.attr["dtype"].type = argument.type
            call.input.append(placeholder.name)
        for index, argument in enumerate(declared.output_arg):
            saved.signature_def[key].outputs[argument.name].name = f"{key}:{index}"
    return saved
