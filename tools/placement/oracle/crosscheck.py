"""Checks the oracle against what a user sees with log_device_placement.

    CACHE/venv/bin/python crosscheck.py CACHE/oracle

Uses three virtual CPUs, and for the cluster three servers in this process on loopback.
"""

import contextlib
import ctypes
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from typing import Any

import tensorflow as tf

v1 = tf.compat.v1
WORK = tempfile.TemporaryDirectory()
REAL = os.path.join(os.path.dirname(os.path.abspath(__file__)), "../../../tests/placement/cases/real.tar.gz")
CPUS = [f"/job:localhost/replica:0/task:0/device:CPU:{i}" for i in range(3)]
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 3
)
tf.config.set_visible_devices([], "GPU")
tf.debugging.set_log_device_placement(True)
outcomes = []


@contextlib.contextmanager
def logged(rows: Any) -> Any:
    """Collects the lines that the placer prints on the C standard output."""
    flush = ctypes.CDLL(None).fflush
    with tempfile.TemporaryFile("w+") as log:
        flush(None)
        saved = os.dup(1)
        os.dup2(log.fileno(), 1)
        try:
            yield
        finally:
            flush(None)
            os.dup2(saved, 1)
        log.seek(0)
        rows += re.findall(r"^(\S+): \((\S+)\): (\S+)$", log.read(), re.M)


def compare(label: str, rows: Any, graph_def: Any, devices: list[str], *flags: Any) -> None:
    tf.io.write_graph(graph_def, WORK.name, "graph.pb", as_text=False)
    tf.io.write_file(WORK.name + "/devices", "\n".join(devices))
    done = subprocess.run(
        [sys.argv[1], "place", WORK.name + "/graph.pb", "--devices", WORK.name + "/devices", *flags],
        capture_output=True,
    )
    want = {(n["name"], n["op"], n["device"]) for n in json.loads(done.stdout)["nodes"]}
    # The log goes on with later placements (Grappler, kept calls); the first one is ours.
    got = set(rows[: len(want)])
    outcomes.append(bool(want) and want == got)
    print(
        f"RESULT {label}: {len(want & got)}/{len(want)} nodes on {len({w[2] for w in want})} devices,",
        f"{len(rows) - len(want)} later log lines",
        sorted(want ^ got)[:4] or "",
        flush=True,
    )


def check_session(label: str, graph: Any, devices: list[str] = CPUS, target: str = "", soft: bool = True) -> None:
    with graph.as_default():
        nothing = tf.no_op("nothing")
    config = v1.ConfigProto(device_count={"CPU": 3, "GPU": 0}, allow_soft_placement=soft, log_device_placement=True)
    rows: list[tuple[str, str, str]] = []
    with logged(rows), v1.Session(target, graph, config) as session:
        session.run(nothing)
    compare(label, rows, graph.as_graph_def(), devices, "--main-graph", *([] if soft else ["--no-soft-placement"]))


def check_function(label: str, function: Any, device: str, *args: Any) -> None:
    concrete = function.get_concrete_function(*args)
    rows: list[tuple[str, str, str]] = []
    with tf.device(device), logged(rows):
        concrete(*args)
    library = concrete.graph.as_graph_def()
    library.library.function.add().CopyFrom(concrete.function_def)
    # A function that was never saved has no handle_data on its captured variables: say where they are.
    captures = [
        word
        for i, held in enumerate(concrete.captured_inputs, len(args))
        for word in ("--arg-device", f"{i}={held.device}")
    ]
    compare(
        label,
        rows,
        library,
        CPUS,
        "--function",
        concrete.function_def.signature.name,
        "--default-device",
        device,
        *captures,
    )


def stored(name: str) -> Any:
    with tarfile.open(REAL) as tar:
        member = tar.extractfile(name)
        assert member
        data = member.read()
    if name.endswith("saved_model.pb"):
        from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

        graph_def = SavedModel.FromString(data).meta_graphs[0].graph_def
    else:
        graph_def = (
            v1.MetaGraphDef.FromString(data).graph_def if name.endswith(".meta") else v1.GraphDef.FromString(data)
        )
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    return graph


@tf.function
def inner(x: Any) -> Any:
    with tf.device("/cpu:2"):
        y = tf.sin(x)
    return y + tf.cast(tf.size(y), tf.float32)


kept = tf.function(lambda x: x * 2, experimental_attributes={"_noinline": True})
compiled = tf.function(lambda x: x * 3, jit_compile=True)


def mixed(x: Any, weight: Any = None) -> Any:
    def step(i: Any, x: Any) -> Any:
        x = tf.cond(tf.reduce_sum(x) > 0, lambda: inner(x), lambda: kept(x))
        with tf.device("/cpu:1"):
            return i + 1, tf.switch_case(i, [lambda: inner(x), lambda: compiled(x) * weight])

    weight = 1.0 if weight is None else weight
    with tf.device("/device:GPU:0"):
        x = tf.exp(x)
    return tf.while_loop(lambda i, x: i < 2, step, [tf.constant(0), inner(x)])[1]


for device in CPUS[:2]:
    with tf.device(device):
        x, weight = tf.identity(tf.ones([2])), tf.Variable(1.0)
    check_function(
        f"tf.function with calls, If, Case, While on {device[-5:]}", tf.function(lambda x: mixed(x, weight)), device, x
    )
check_function(
    "tf.function with a dataset",
    tf.function(
        lambda x: x + tf.data.Dataset.range(3).map(lambda i: i + 1).reduce(0.0, lambda a, i: a + tf.cast(i, tf.float32))
    ),
    CPUS[1],
    x,
)

with tf.Graph().as_default() as graph:
    mixed(v1.placeholder(tf.float32, [2]))
check_session("Session with calls, If, Case, While", graph)
check_session("Session, mirrored step, no soft placement", stored("mirrored_step/graph.pb"), soft=False)
check_session("Session, towers", stored("tf1_towers_meta/model.meta"))
check_session("Session, LSTM SavedModel", stored("lstm/saved_model.pb"))

cluster = {"ps": ["127.0.0.1:23451"], "worker": ["127.0.0.1:23452", "127.0.0.1:23453"]}
tasks = [("worker", 1), ("worker", 0), ("ps", 0)]
servers = [
    tf.distribute.Server(cluster, *task, config=v1.ConfigProto(device_count={"CPU": 1, "GPU": 0})) for task in tasks
]
graph = stored("tf1_parameter_server/graph.pb")
with graph.as_default():
    mixed(v1.placeholder(tf.float32, [2]))
check_session(
    "Session on worker 1 of a cluster",
    graph,
    [f"/job:{j}/replica:0/task:{t}/device:CPU:0" for j, t in tasks],
    servers[0].target,
)
print(f"RESULT {sum(outcomes)} of {len(outcomes)} agree", flush=True)
os._exit(0 if all(outcomes) else 1)
