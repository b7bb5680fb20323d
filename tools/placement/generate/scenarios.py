"""Small graphs, each named for the one rule it shows.

A scenario fills the graph `g` and may return what `run(...)` returns. `v` holds what the seed
varies: which GPU is the "other" one, which op stands for plain arithmetic, and node names.
Unless a scenario says otherwise it is placed as a Session, with soft placement, on CPU and GPUs.
"""

import random
import types
from typing import Any

from graphs import (
    BOOL,
    F16,
    F32,
    I32,
    I64,
    RES,
    SCALAR,
    STR,
    VAR,
    Body,
    Function,
    Graph,
    ListFunction,
    Value,
)

SCENARIOS = []
CPU, GPU0 = "/device:CPU:0", "/device:GPU:0"


def scenario(build: Any) -> Any:
    SCENARIOS.append(build)
    return build


def run(devices: str = "gpus", soft: bool = True, function: Any = None, default: Any = None) -> Any:
    return {"devices": devices, "soft": soft, "function": function and function.name, "default": default}


def hard(devices: str = "gpus", **rest: Any) -> Any:
    return run(devices, soft=False, **rest)


def math(b: Body, v: types.SimpleNamespace, x: Any = None, **keywords: Any) -> Value:
    return b.op(v.op, x or b.const(), **keywords)


def gpu_only(g: Graph, **keywords: Any) -> Value:
    return g.op("NcclAllReduce", g.const(), reduction="sum", num_devices=2, shared_name="a", **keywords)


def spread(g: Graph, v: types.SimpleNamespace, **attrs: Any) -> Function:
    """f(x) with one node free, one pinned to the CPU and one to the other GPU."""
    f = g.function([F32], **attrs)
    return f.returns(math(f, v, math(f, v, math(f, v, f.args[0]), dev=CPU), dev=v.gpu))


def plain(g: Graph, v: types.SimpleNamespace, **attrs: Any) -> Function:
    f = g.function([F32], **attrs)
    return f.returns(f.op("AddV2", math(f, v, f.args[0]), f.const()))


def main(g: Graph, build: Any, args: Any = (F32,), **rest: Any) -> Any:
    f = g.function(list(args), name="main")
    return run(function=f.returns(*[r for r in build(f, *f.args) if r.dtype]), **rest)


def loop_parts(g: Graph, v: types.SimpleNamespace, extra: Any = (), step: Any = None) -> Any:
    cond, body = g.function([I32, F32, *extra]), g.function([I32, F32, *extra])
    cond.returns(cond.op("Less", cond.args[0], cond.const(I32)))
    i, x, *others = body.args
    x, *others = step(body, x, *others) if step else (math(body, v, x), *others)
    return cond, body.returns(body.op("AddV2", i, body.const(I32)), x, *others)


def simple(name: str, build: Any, **rest: Any) -> None:
    def one(g: Graph, v: types.SimpleNamespace) -> Any:
        build(g, v)
        return run(**rest)

    one.__name__ = name
    scenario(one)


def called(name: str, build: Any, args: Any = (F32,), **rest: Any) -> None:
    def one(g: Graph, v: types.SimpleNamespace) -> Any:
        return main(
            g, lambda f, *a: build(g, v, f, *a), args, **{k: x(v) if callable(x) else x for k, x in rest.items()}
        )

    one.__name__ = name
    scenario(one)


# Device names and device order

simple("free_node_takes_first_gpu", math)
simple("free_node_takes_cpu_without_gpu", math, devices="cpu")
simple("full_name_is_kept", lambda g, v: math(g, v, dev="/job:localhost/replica:0/task:0" + v.gpu))
simple("partial_name_type_only", lambda g, v: [math(g, v, dev=d) for d in ("/device:GPU", "/device:CPU:*")])
simple("partial_name_id_only", lambda g, v: math(g, v, dev=f"/device:*:{v.index}"))
simple("legacy_lower_case_name", lambda g, v: [math(g, v, dev=d) for d in (f"/gpu:{v.index}", "/cpu:0")])
simple("legacy_upper_case_name", lambda g, v: math(g, v, dev=f"/GPU:{v.index}"))
simple("device_names_sort_as_text", lambda g, v: math(g, v), devices="sparse_ids")
simple("local_task_wins_among_equals", lambda g, v: math(g, v), devices="cluster")
simple("remote_gpu_beats_local_cpu", lambda g, v: math(g, v), devices="remote_gpu")
simple(
    "job_only_takes_best_device_of_job",
    lambda g, v: [math(g, v, dev=d) for d in ("/job:ps", "/job:worker", "/job:worker/task:1")],
    devices="cluster",
)
simple("task_only_spans_jobs", lambda g, v: math(g, v, dev="/task:1"), devices="cluster")

# Soft placement and kernels

simple("soft_missing_gpu_falls_to_first_gpu", lambda g, v: math(g, v, dev="/device:GPU:9"))
simple("soft_missing_gpu_falls_to_cpu", lambda g, v: math(g, v, dev=v.gpu), devices="cpu")
simple("soft_missing_cpu_rises_to_gpu", lambda g, v: math(g, v, dev="/device:CPU:7"))
simple("soft_unknown_type", lambda g, v: math(g, v, dev="/device:TPU:0"))
simple(
    "soft_keeps_job_and_task",
    lambda g, v: [math(g, v, dev="/job:ps" + GPU0), math(g, v, dev="/job:worker/task:1/device:GPU:9")],
    devices="cluster",
)
simple("op_without_gpu_kernel", lambda g, v: g.op("AsString", math(g, v)))
simple("soft_op_without_gpu_kernel", lambda g, v: g.op("AsString", math(g, v), dev=v.gpu))
simple("dtype_without_gpu_kernel", lambda g, v: [g.op("MatMul", *[g.const(t)] * 2, dev=v.gpu) for t in (F32, I32, I64)])
simple(
    "int32_kernels_in_host_memory_count_as_gpu",
    lambda g, v: [g.op(op, *[g.const(I32)] * 2, dev=v.gpu) for op in ("AddV2", "Mul", "Less")],
    soft=False,
)
simple(
    "int32_variable_update_falls_to_cpu",
    lambda g, v: g.op("AssignAddVariableOp", g.variable(I32, dev=v.gpu), g.const(I32)),
)
simple(
    "string_identity_has_gpu_kernel_but_const_not", lambda g, v: g.op("Identity", g.const(STR, dev=v.gpu), dev=v.gpu)
)
simple("default_kernel_serves_gpu", lambda g, v: g.op("NoOp", dev=v.gpu), soft=False)
simple(
    "kernel_priority_beats_device_order",
    lambda g, v: g.dataset("PrefetchDataset", g.op("Placeholder", dtype=VAR), g.const(I64)),
)
simple(
    "list_constraint_covers_every_item",
    lambda g, v: [g.op("EagerPyFunc", [g.const(), g.const(t)], token="f", Tout=[F32]) for t in (I64, I32)],
)
simple(
    "remote_op_without_local_kernel_is_trusted",
    lambda g, v: g.op("MatMul", *[g.const()] * 2, _kernel="remote_only", dev="/job:ps" + CPU),
    devices="cluster",
)

# Colocation

simple("class_follows_pinned_node", lambda g, v: math(g, v, near=[math(g, v, dev=v.gpu)]))
simple("class_is_transitive", lambda g, v: math(g, v, near=[math(g, v, near=[math(g, v, dev=CPU)])]))
simple("class_name_need_not_be_a_node", lambda g, v: [math(g, v, near=["nobody"], dev=d) for d in ("", v.gpu)])
simple("class_without_loc_prefix_is_ignored", lambda g, v: math(g, v, _class=[math(g, v, dev=v.gpu).node]))
simple("class_intersects_kernels", lambda g, v: math(g, v, near=[g.op("AsString", g.const())]))
simple(
    "class_merges_partial_names",
    lambda g, v: math(g, v, dev=CPU, near=[math(g, v, dev="/job:worker/task:1")]),
    devices="cluster",
)
simple("class_soft_id_conflict_drops_id", lambda g, v: math(g, v, dev=v.gpu, near=[math(g, v, dev="/device:GPU:9")]))
simple("class_soft_type_conflict_drops_type", lambda g, v: math(g, v, dev=v.gpu, near=[math(g, v, dev=CPU)]))
simple(
    "class_soft_job_conflict_is_ignored",
    lambda g, v: math(g, v, dev="/job:ps", near=[math(g, v, dev="/job:worker/task:1")]),
    devices="cluster",
)
simple(
    "class_soft_kernel_conflict_still_passes_on_device",
    lambda g, v: gpu_only(g, near=[g.op("AsString", g.const(), dev="/job:worker/task:1")]),
    devices="cluster",
)
simple(
    "ref_edge_overrides_consumer",
    lambda g, v: g.op("Assign", g.ref_variable(dev=CPU), g.const(), dev=v.gpu),
    soft=False,
)
simple("ref_edge_pulls_free_variable", lambda g, v: g.op("Assign", g.ref_variable(), g.const(), dev=v.gpu))
simple("dereferenced_ref_is_not_colocated", lambda g, v: math(g, v, g.ref_variable(dev=CPU)))
simple("resource_edge_overrides_consumer", lambda g, v: g.read(g.variable(dev=v.gpu), dev=CPU), soft=False)
simple(
    "resource_edge_first_consumer_wins", lambda g, v: [g.read(h, dev=d) for h in [g.variable()] for d in (v.gpu, CPU)]
)
simple("resource_passes_through_identity", lambda g, v: g.read(g.op("Identity", g.variable(dev=v.gpu))))
simple("resource_stops_at_identity_n", lambda g, v: g.read(g.op("IdentityN", [g.variable(dev=v.gpu)])))
simple(
    "soft_moves_resource_as_last_resort",
    lambda g, v: g.op("ResourceCountUpTo", g.variable(I64, dev=v.gpu), limit=1, T=I64),
)
simple(
    "table_keeps_lookup_on_cpu",
    lambda g, v: g.op("LookupTableFindV2", g.table(), g.const(STR), g.const(I64), dev=v.gpu),
)
simple("dataset_ops_are_colocated", lambda g, v: g.dataset("PrefetchDataset", g.dataset(), g.const(I64), dev=v.gpu))
simple("dataset_identity_stays_on_cpu", lambda g, v: g.op("Identity", g.op("Identity", g.dataset()), dev=v.gpu))
simple(
    "string_list_stays_on_cpu",
    lambda g, v: [g.op("TensorListLength", g.op("Identity", g.tensor_list(t), dev=v.gpu)) for t in (STR, F32)],
)
simple(
    "list_search_ends_at_earliest_input",
    lambda g, v: [g.op("IdentityN", [g.tensor_list(t) for t in pair]) for pair in ((STR, F32), (F32, STR))],
)

# Heuristics

simple("generator_joins_its_consumer", lambda g, v: math(g, v, dev=v.gpu))
simple("generator_joins_consumers_that_agree", lambda g, v: [math(g, v, c, dev=CPU) for c in [g.const()] * 2])
simple(
    "generator_with_split_consumers_is_free",
    lambda g, v: [math(g, v, c, dev=d) for c in [g.const()] for d in (CPU, v.gpu)],
)
simple(
    "generator_counts_control_consumers",
    lambda g, v: [(math(g, v, c, dev=CPU), g.op("NoOp", after=[c], dev=v.gpu)) for c in [g.const()]],
)
simple("generator_may_have_control_inputs", lambda g, v: math(g, v, g.const(after=[math(g, v)]), dev=CPU))
simple("generator_keeps_its_own_request", lambda g, v: math(g, v, g.const(dev="/device:GPU"), dev=CPU))
simple("ref_variable_is_not_a_generator", lambda g, v: math(g, v, g.ref_variable(), dev=CPU))
simple(
    "metadata_op_joins_its_input", lambda g, v: [g.op(op, math(g, v, dev=v.gpu)) for op in ("Shape", "Size", "Rank")]
)
simple("shape_n_is_not_a_metadata_op", lambda g, v: g.op("ShapeN", [math(g, v, dev=CPU)]))
simple("metadata_op_of_generator_is_free", lambda g, v: g.op("Shape", g.const(dev=CPU)))
simple(
    "metadata_op_follows_oldest_edge_even_control",
    lambda g, v: g.op(
        "Shape", g.call(plain(g, v), g.const(), _lower_as_multi_device_function=True)[0], after=[math(g, v, dev=v.gpu)]
    ),
)
simple(
    "identity_between_equal_requests_joins_input",
    lambda g, v: math(g, v, g.op("Identity", math(g, v, dev=CPU)), dev=CPU),
)
simple(
    "identity_between_unequal_spellings_is_free",
    lambda g, v: math(g, v, g.op("Identity", math(g, v, dev=CPU)), dev="/cpu:0"),
)
simple("identity_without_consumer_compares_with_sink", lambda g, v: g.op("Identity", g.op("AsString", g.const())))
simple("nodes_are_placed_in_topological_order", lambda g, v: [g.op("Shape", math(g, v, dev=v.gpu)), g.nodes.reverse()])

# Calls in a Session

simple("session_keeps_partitioned_call", lambda g, v: g.call(spread(g, v), g.const()))
simple("session_keeps_direct_call", lambda g, v: g.call(spread(g, v), g.const(), how="direct", dev=v.gpu))
simple(
    "session_inlines_call_marked_multi_device",
    lambda g, v: g.call(spread(g, v), g.const(), how="direct", _lower_as_multi_device_function=True),
)
simple(
    "kept_call_is_exempt_from_resource_colocation",
    lambda g, v: [
        g.call(f.returns(*map(f.read, f.args)), g.variable(dev=CPU), g.variable(dev=v.gpu))
        for f in [g.function([RES, RES])]
    ],
)
simple(
    "kept_direct_call_joins_its_resource",
    lambda g, v: [
        g.call(f.returns(f.read(f.args[0])), g.variable(dev=v.gpu), how="direct") for f in [g.function([RES])]
    ],
)
simple(
    "resource_returned_by_kept_call_is_traced",
    lambda g, v: [
        [g.read(h) for h in g.call(f.returns(*f.args[::-1]), g.variable(dev=CPU), g.variable(dev=v.gpu))]
        for f in [g.function([RES, RES])]
    ],
)
simple(
    "resource_made_inside_kept_call",
    lambda g, v: [g.read(g.call(f.returns(f.variable(dev=v.gpu)))[0]) for f in [g.function([])]],
)
simple(
    "unused_output_of_inspected_call_gets_identity",
    lambda g, v: [g.call(f.returns(f.args[0], f.const()), g.variable(dev=v.gpu)) for f in [g.function([RES])]],
)


@scenario
def resource_traced_through_nested_kept_calls(g: Graph, v: types.SimpleNamespace) -> None:
    inner, outer = g.function([RES]), g.function([RES])
    outer.returns(*outer.call(inner.returns(inner.op("Identity", inner.args[0])), outer.args[0]))
    g.read(g.call(outer, g.variable(dev=v.gpu))[0], dev=CPU)


# Calls in a function

called("function_defaults_to_best_local_device", lambda g, v, f, x: [math(f, v, x)])
called(
    "function_default_device_comes_first",
    lambda g, v, f, x: [math(f, v, x), f.op("AsString", x)],
    default=lambda v: v.gpu,
)
called("function_default_cpu_beats_gpu", lambda g, v, f, x: [math(f, v, x), math(f, v, x, dev=v.gpu)], default=CPU)
called(
    "function_default_on_remote_task",
    lambda g, v, f, x: [math(f, v, x), f.op("AsString", x)],
    devices="cluster",
    default="/job:worker/task:1" + GPU0,
)
called("function_host_arguments", lambda g, v, f, *a: [f.op("Identity", x) for x in a], args=(F32, I32, I64, STR))
called(
    "function_variable_argument_pins_reader",
    lambda g, v, f, h: [f.read(h, dev=CPU)],
    args=[(RES, F32)],
    default=lambda v: v.gpu,
)
called(
    "function_table_argument_is_on_host",
    lambda g, v, f, h, k: [f.op("LookupTableFindV2", h, k, f.const(I64))],
    args=[(RES, "table"), STR],
)
called("function_output_follows_pinned_producer", lambda g, v, f, x: [f.op("Identity", math(f, v, x, dev=v.gpu))])
called(
    "function_output_of_missing_device_takes_default",
    lambda g, v, f, x: [math(f, v, x, dev="/device:GPU:9")],
    default=CPU,
)
called("function_output_copies_colocation", lambda g, v, f, x: [math(f, v, x, near=[math(f, v, x, dev=CPU)])])
called("multi_device_policy_keeps_body_devices", lambda g, v, f, x: f.call(spread(g, v), x))
called(
    "multi_device_policy_fills_free_nodes_from_caller",
    lambda g, v, f, x: f.call(spread(g, v), x, dev=v.gpu, how="PartitionedCall"),
)
called(
    "multi_device_policy_adds_callers_job",
    lambda g, v, f, x: [math(f, v, f.call(spread(g, v), x, dev="/job:worker/task:1")[0])],
    devices="cluster",
)
called(
    "multi_device_policy_ties_input_to_source",
    lambda g, v, f, x: f.call(plain(g, v), f.op("Sin", x, dev=CPU), dev=v.gpu),
)
called("single_device_policy_overrides_body", lambda g, v, f, x: f.call(spread(g, v), x, how="direct", dev=v.gpu))
called("single_device_policy_erases_body_devices", lambda g, v, f, x: f.call(spread(g, v), x, how="direct"))
called(
    "direct_call_marked_multi_device",
    lambda g, v, f, x: f.call(spread(g, v), x, how="direct", dev=GPU0, _lower_as_multi_device_function=True),
)
called(
    "call_control_edges_get_no_ops",
    lambda g, v, f, x: [f.const(after=f.call(plain(g, v), x, after=[math(f, v, x)], dev=v.gpu))],
)
called(
    "call_without_inputs_has_control_edge_from_source",
    lambda g, v, f, x: [f.call(h.returns(h.const()))[0] for h in [g.function([])]],
)
called(
    "tpu_request_spreads_to_new_identities",
    lambda g, v, f, x: [
        f.op("Sin", f.call(h.returns(h.op("Identity", h.args[0])), math(f, v, x, dev="/job:ps/device:TPU:0"))[0])
        for h in [g.function([F32])]
    ],
    devices="cluster",
)
called("noinline_function_is_kept", lambda g, v, f, x: f.call(spread(g, v, _noinline=True), x))
called("noinline_on_call_node_is_not_enough", lambda g, v, f, x: f.call(spread(g, v), x, _noinline=True))
called("api_implements_function_is_kept", lambda g, v, f, x: f.call(spread(g, v, api_implements="lstm_1"), x))
called(
    "xla_must_compile_call_is_kept",
    lambda g, v, f, x: f.call(spread(g, v, _XlaMustCompile=True), x, _XlaMustCompile=True),
)
called("xla_must_compile_on_function_is_not_enough", lambda g, v, f, x: f.call(spread(g, v, _XlaMustCompile=True), x))
called("tpu_replicate_call_is_kept", lambda g, v, f, x: f.call(spread(g, v), x, _tpu_replicate="cluster"))


def wrap(g: Graph, inner: Any, **keywords: Any) -> Function:
    f = g.function([F32])
    return f.returns(*f.call(inner, f.args[0], **keywords))


called("nested_calls_pass_device_down", lambda g, v, f, x: f.call(wrap(g, wrap(g, plain(g, v))), x, dev=v.gpu))
called(
    "single_device_call_around_multi_device_call",
    lambda g, v, f, x: f.call(wrap(g, spread(g, v), dev=v.gpu), x, how="direct", dev=CPU),
)
called(
    "multi_device_call_around_single_device_call",
    lambda g, v, f, x: f.call(wrap(g, spread(g, v), how="direct"), x, dev=CPU),
)


@scenario
def inlining_rewrites_colocation_names(g: Graph, v: types.SimpleNamespace) -> Any:
    f = g.function([F32])
    f.returns(math(f, v, near=[math(f, v, dev=v.gpu)]), math(f, v, near=[f.args[0]]))
    return main(g, lambda m, x: m.call(f, math(m, v, x, dev=CPU)))


# If, Case and While


def branch(b: Body, g: Graph, v: types.SimpleNamespace, x: Any, **keywords: Any) -> Any:
    return b.cond(b.const(BOOL), spread(g, v), plain(g, v), x, **keywords)


simple("if_is_lowered", lambda g, v: branch(g, g, v, g.const()))
simple("if_device_reaches_branches", lambda g, v: branch(g, g, v, math(g, v, dev=CPU), dev=v.gpu, op="StatelessIf"))
simple("if_colocation_reaches_switches", lambda g, v: branch(g, g, v, g.const(), near=[math(g, v, dev=CPU)]))
simple("if_without_attribute_is_kept", lambda g, v: branch(g, g, v, g.const(), lower=None))
simple("if_marked_for_xla_is_kept", lambda g, v: branch(g, g, v, g.const(), _XlaMustCompile=True))
simple(
    "if_with_noinline_branch", lambda g, v: g.cond(g.const(BOOL), spread(g, v, _noinline=True), plain(g, v), g.const())
)
simple(
    "if_in_session_keeps_inner_call", lambda g, v: g.cond(g.const(BOOL), wrap(g, spread(g, v)), plain(g, v), g.const())
)
simple(
    "if_resource_input",
    lambda g, v: [
        g.cond(g.const(BOOL), f.returns(f.read(f.args[0])), f, g.variable(dev=v.gpu), dev=CPU)
        for f in [g.function([RES])]
    ],
)
called("if_in_function_leaves_no_op", lambda g, v, f, x: branch(f, g, v, x))
simple(
    "case_is_lowered",
    lambda g, v: g.case(g.const(I32), [plain(g, v), spread(g, v), plain(g, v)], math(g, v, dev=CPU), dev=v.gpu),
)
called("case_in_function", lambda g, v, f, x: f.case(f.const(I32), [spread(g, v), plain(g, v)], x, op="StatelessCase"))
simple(
    "case_input_switch_is_not_colocated",
    lambda g, v: g.case(g.const(I32), [plain(g, v)], math(g, v, near=[math(g, v, dev=v.gpu)])),
)
simple("while_is_lowered", lambda g, v: g.loop(*loop_parts(g, v), g.const(I32), g.const()))
simple(
    "while_variables_follow_their_inputs",
    lambda g, v: g.loop(*loop_parts(g, v), g.const(I32), math(g, v, dev=CPU), dev=v.gpu, op="StatelessWhile"),
)
simple(
    "while_control_inputs",
    lambda g, v: g.op("NoOp", after=g.loop(*loop_parts(g, v), g.const(I32), g.const(), after=[math(g, v)])),
)
simple("while_with_lowering_off_is_kept", lambda g, v: g.loop(*loop_parts(g, v), g.const(I32), g.const(), lower=False))
simple(
    "while_unchanged_resource_only_enters",
    lambda g, v: g.loop(
        *loop_parts(g, v, [RES], lambda b, x, h: (b.read(h), h)), g.const(I32), g.const(), g.variable(dev=v.gpu)
    ),
)
simple(
    "while_resource_through_identity_is_carried",
    lambda g, v: g.loop(
        *loop_parts(g, v, [RES], lambda b, x, h: (b.read(h), b.op("Identity", h))),
        g.const(I32),
        g.const(),
        g.variable(dev=v.gpu),
    ),
)
simple(
    "while_string_list_stays_on_cpu",
    lambda g, v: g.loop(*loop_parts(g, v, [VAR]), g.const(I32), g.const(), g.tensor_list(STR)),
)
called(
    "while_inherits_assigned_argument_devices",
    lambda g, v, f, i, x: f.loop(*loop_parts(g, v), i, x),
    args=(I32, F32),
    default=lambda v: v.gpu,
)
simple(
    "if_inside_while",
    lambda g, v: g.loop(*loop_parts(g, v, step=lambda b, x: branch(b, g, v, x)), g.const(I32), g.const()),
)

# Other rewrites before placement, and parameter servers

simple("accumulate_n_is_expanded", lambda g, v: g.op("AccumulateNV2", [g.const(), math(g, v)], shape=SCALAR, dev=v.gpu))
simple(
    "parallel_concat_is_expanded", lambda g, v: g.op("ParallelConcat", [g.const(), math(g, v)], shape=SCALAR, dev=v.gpu)
)


@scenario
def parameter_server_update_joins_variable(g: Graph, v: types.SimpleNamespace) -> Any:
    worker = "/job:worker/task:1"
    weight = g.variable(dev="/job:ps/task:0")
    gradient = math(g, v, g.read(weight, dev=worker), dev=worker)
    g.op("ResourceApplyGradientDescent", weight, g.const(dev=worker), gradient, dev=worker)
    return hard("cluster")


@scenario
def accumulate_n_in_a_parallel_loop_becomes_add_n(g: Graph, v: types.SimpleNamespace) -> None:
    for count in (1, 4):
        x = g.op("Enter", g.const(), frame_name=f"loop{count}", parallel_iterations=count)
        x = g.op("Exit", g.op("AccumulateNV2", [x, math(g, v, x)], shape=SCALAR, dev=v.gpu))
        g.op("AccumulateNV2", [x, x], shape=SCALAR)


@scenario
def inlined_name_that_is_taken_ties_both_nodes(g: Graph, v: types.SimpleNamespace) -> None:
    (y,) = g.call(plain(g, v), g.const(), how="direct", _lower_as_multi_device_function=True)
    math(g, v, dev=CPU)
    g.nodes[-1]["name"] = y.node + "/AddV2"


@scenario
def label_in_a_function_names_an_outer_node(g: Graph, v: types.SimpleNamespace) -> None:
    f, outer = g.function([F32]), math(g, v, dev=CPU)
    g.call(
        f.returns(math(f, v, f.args[0], near=[outer.node + "_9", g.op("Sin", outer, dev=v.gpu).node])),
        g.const(),
        _lower_as_multi_device_function=True,
    )


@scenario
def label_outside_names_an_inlined_node(g: Graph, v: types.SimpleNamespace) -> None:
    (y,) = g.call(plain(g, v), g.const(), dev=v.gpu, _lower_as_multi_device_function=True)
    math(g, v, near=[y.node + "/AddV2"])


called(
    "function_without_arguments_or_results_is_fetchable",
    lambda g, v, f: [f.op("NoOp", after=f.call(plain(g, v), f.const()))],
    args=(),
)


called(
    "metadata_op_follows_a_later_node_that_is_assigned",
    lambda g, v, f, i, x: [f.op("Rank", f.loop(*loop_parts(g, v), i, x)[0])],
    args=(I32, F32),
)


# Functions that take and return lists


def list_call(b: Body, v: types.SimpleNamespace, count: int = 3, result: str = "split", **keywords: Any) -> Any:
    """Calls a function that reads one list whole and the other item by item."""
    f = ListFunction(b.graph, count, [I64, STR])
    total = f.op("AddN", [Value("xs", "xs", F32)], N=count, dev=v.gpu)
    f.op("StringLength", f.rest[1], after=[f.op("Neg", f.rest[0], dev=CPU), total])
    split = f.many("Split", f.const(I32), f.op("AddV2", total, f.xs[-1] if count else total), num_split=2)
    f.returns(*{"split": split, "argument": f.xs, "too_few": [*split, total]}[result])
    inputs = [b.const(dev=[CPU, v.gpu][i % 2]) for i in range(count)]
    return b.many(f, inputs, [b.const(I64), b.const(STR)], M=len(f.results), **keywords)


MULTI: dict[str, Any] = {"_lower_as_multi_device_function": True}
simple("list_arguments_are_inlined_item_by_item", lambda g, v: math(g, v, list_call(g, v, **MULTI)[1]))
simple("list_of_one_argument", lambda g, v: list_call(g, v, 1, **MULTI))
simple("list_call_stays_in_session", list_call)
called("list_call_on_a_single_device", lambda g, v, f, x: list_call(f, v, dev=v.gpu))
simple("error_list_result_of_wrong_length", lambda g, v: list_call(g, v, result="too_few", **MULTI))
simple("error_list_argument_is_returned", lambda g, v: list_call(g, v, result="argument", **MULTI))
simple("error_list_argument_is_empty", lambda g, v: list_call(g, v, 0, **MULTI))


@scenario
def plain_argument_is_a_list_of_one(g: Graph, v: types.SimpleNamespace) -> Any:
    f = g.function([F32])
    return run(function=f.returns(math(f, v, Value("arg0", "arg0:0", F32))))


# Errors

simple("error_no_such_device", lambda g, v: math(g, v, dev="/device:GPU:9"), soft=False)
simple("error_no_such_job_even_when_soft", lambda g, v: math(g, v, dev="/job:nowhere"))
simple("error_no_kernel_with_label", lambda g, v: math(g, v, _kernel="no_such_label"))
simple(
    "error_no_kernel_for_dtype",
    lambda g, v: g.op("MaxPool3D", g.const(F16), ksize=[1] * 5, strides=[1] * 5, padding="SAME"),
    devices="cpu",
)
simple("error_gpu_only_op_without_gpu", lambda g, v: gpu_only(g), devices="cpu")
simple("error_no_kernel_on_device", lambda g, v: g.op("AsString", g.const(), dev=v.gpu), soft=False)
simple("error_no_kernel_in_job", lambda g, v: gpu_only(g, dev="/job:ps"), devices="cluster")
simple("error_malformed_device", lambda g, v: math(g, v, dev=f"gpu:{v.index}"))
simple("error_colocation_device_conflict", lambda g, v: math(g, v, dev=v.gpu, near=[math(g, v, dev=CPU)]), soft=False)
simple("error_colocation_type_conflict", lambda g, v: gpu_only(g, near=[g.op("AsString", g.const())]), soft=False)
simple("error_group_unsatisfiable", lambda g, v: math(g, v, dev=v.gpu, near=[g.op("AsString", g.const())]), soft=False)
simple(
    "error_resource_device_conflict",
    lambda g, v: g.op("ResourceApplyAdagrad", g.variable(dev=CPU), g.variable(dev=v.gpu), g.const(), g.const()),
)
simple(
    "error_resource_type_conflict",
    lambda g, v: g.read(g.table(), _kernel="remote_only", dev="/job:ps" + GPU0),
    devices="cluster",
)
simple(
    "error_generators_are_reported_last",
    lambda g, v: math(g, v, g.const(dev="/device:GPU:8"), dev="/device:GPU:9"),
    soft=False,
)
simple("error_type_that_the_op_does_not_allow", lambda g, v: g.op("Tanh", g.const(STR)))
simple("error_kernel_needs_undeclared_attribute", lambda g, v: g.op("TopK", g.const(), k=1))
simple("error_cpu_kernel_needs_undeclared_type", lambda g, v: g.op("TileGrad", g.const(), g.const(I32)), devices="cpu")
simple("error_kernel_needs_missing_attribute", lambda g, v: g.op("VarHandleOp", shape=SCALAR))
simple("missing_attribute_of_an_absent_kernel", lambda g, v: g.op("VarHandleOp", shape=SCALAR), devices="cpu")
simple("error_no_kernel_and_too_few_inputs", lambda g, v: g.op("Neg", T=F32, _kernel="no_such_label"))
simple("deprecated_op_is_placed", lambda g, v: g.op("BatchMatrixInverse", g.const()))
simple("error_unknown_op", lambda g, v: [math(g, v), g.op("SomebodysCustomOp")])
simple("error_unknown_function", lambda g, v: [g.call(plain(g, v), g.const()), g.functions.clear()])
simple("error_invalid_graph_missing_input", lambda g, v: [math(g, v), g.nodes.pop(0)])
simple("error_invalid_graph_wrong_input_type", lambda g, v: math(g, v, g.const(I64), T=F32))
called("error_inside_inlined_body", lambda g, v, f, x: f.call(spread(g, v), x), devices="cpu", soft=False)
called("error_output_device_missing", lambda g, v, f, x: [math(f, v, x, dev="/device:GPU:9")], soft=False)
called("error_output_device_ambiguous", lambda g, v, f, x: [math(f, v, x, dev="/job:worker")], devices="cluster")


@scenario
def error_recursive_function(g: Graph, v: types.SimpleNamespace) -> None:
    f = g.function([RES])
    f.returns(f.args[0])
    f.returns(*f.call(f, f.args[0]))
    g.read(g.call(f, g.variable())[0])


def build_all(seed: Any, gpu_count: int) -> Any:
    for build in SCENARIOS:
        rng = random.Random(f"{seed}/{build.__name__}")
        index = rng.randrange(1, gpu_count)
        v = types.SimpleNamespace(
            index=index, gpu=f"/device:GPU:{index}", op=rng.choice(["Neg", "Tanh", "Exp", "Relu", "Square"])
        )
        graph = Graph(rng.choice(["", "", "net/", "tower_0/", "a/b/"]))
        yield build.__name__, graph, build(graph, v) or run()
