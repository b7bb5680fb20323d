"""`place` on TensorFlow's own objects."""

from pathlib import Path
from typing import Any

import pytest
import tensorflow as tf
from manual import run_blocks

import device_explorer as de

tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
SPEC = tf.TensorSpec([2, 2], tf.float32)


class Model(tf.Module):
    def __init__(self) -> None:
        self.weights = tf.Variable(tf.ones([2, 2]))

    @tf.function(input_signature=[SPEC])
    def dense(self, x: Any) -> Any:
        return tf.matmul(x, self.weights)

    @tf.function(input_signature=[SPEC])
    def label(self, x: Any) -> Any:
        y = tf.cond(x[0, 0] > 0, lambda: self.dense(x), lambda: x)
        return {"label": tf.strings.as_string(y)}


def ops(report: Any) -> list[tuple[str, str]]:
    return sorted((node["op"], node["device"]) for node in report["nodes"])


def test_a_concrete_function_is_placed_where_tensorflow_runs_it() -> None:
    @tf.function
    def step(x: Any) -> Any:
        with tf.device("CPU:1"):
            return tf.square(x)

    report = de.place(step.get_concrete_function(SPEC), devices=tf.config.list_logical_devices())
    devices = {node["op"]: node["device"] for node in report["nodes"]}
    assert devices["Square"].endswith("CPU:1")
    assert devices["_Retval"] == step(tf.ones([2, 2])).backing_device


def test_nested_functions_and_variables_come_along() -> None:
    model = Model()
    function = model.label.get_concrete_function()
    report = de.place(function, devices="gpu=1")
    devices = {op: device[-5:] for op, device in ops(report)}
    assert (devices["ReadVariableOp"], devices["MatMul"], devices["AsString"]) == ("GPU:0", "GPU:0", "CPU:0")
    assert not de.place(function, devices="gpu=1", expect_on="GPU")


def test_a_loaded_model_is_placed_as_its_folder_is(tmp_path: Path) -> None:
    model = Model()
    tf.saved_model.save(model, str(tmp_path), {"serving_default": model.label, "dense": model.dense})
    loaded = tf.saved_model.load(str(tmp_path))
    for signature in (None, "dense"):
        expected = ops(de.place(tmp_path, devices="gpu=2", signature=signature))
        assert ops(de.place(loaded, devices="gpu=2", signature=signature)) == expected
        assert ops(de.place(loaded.signatures[signature or "serving_default"], devices="gpu=2")) == expected
    with pytest.raises(de.InputError, match="dense"):
        de.place(loaded, devices="gpu=2", signature="dens")


def test_a_graph_is_placed() -> None:
    with tf.Graph().as_default() as graph:
        tf.square(tf.constant([1.0, 2.0]))
    assert de.place(graph, devices="gpu=1") == de.place(graph.as_graph_def(add_shapes=True), devices="gpu=1")


def test_what_has_no_graph_yet_is_told_what_to_call() -> None:
    for given in (Model().dense, tf.keras.Sequential([tf.keras.layers.Dense(1)])):
        with pytest.raises(de.InputError, match=r"get_concrete_function\(\*args\)"):
            de.place(given, devices="gpu=1")


def test_the_manuals_example_runs() -> None:
    run_blocks(with_tensorflow=True)


def test_a_function_has_no_main_graph_to_check() -> None:
    function = tf.function(tf.strings.as_string).get_concrete_function(tf.TensorSpec([8]))
    with pytest.raises(de.InputError, match="no main graph"):
        de.place(function, devices="gpu=1", expect_on="GPU", main_graph=True)
