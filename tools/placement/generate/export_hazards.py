"""Writes tests/placement/cases/hazards.pb, a SavedModel for the tests of `--expect-on`, and checks which signatures run.

CACHE/venv/bin/python export_hazards.py
"""

import pathlib
import shutil
import tempfile
from typing import Any

import tensorflow as tf

OUT = pathlib.Path(__file__).resolve().parents[3] / "tests/placement/cases/hazards.pb"


@tf.function(jit_compile=True, autograph=False)
def asserts(x: Any) -> Any:
    tf.debugging.assert_positive(x, message="XLA ignores this")
    return x + 1


@tf.function(jit_compile=True, autograph=False)
def strings(x: Any) -> Any:
    return tf.cond(x[0] > 0, lambda: tf.strings.to_number(tf.strings.as_string(x)), lambda: x)


def signature(function: Any) -> Any:
    return tf.function(lambda x: function(x), input_signature=[tf.TensorSpec([2])], autograph=False)


def main() -> None:
    model = tf.Module()
    with tf.device("/CPU:0"):
        model.table = tf.Variable([1.0, 2.0], name="table")
    functions = {"asserts": asserts, "strings": strings, "variable": lambda x: model.table * x}
    options = tf.saved_model.SaveOptions(experimental_variable_policy="save_variable_devices")
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(model, folder, {key: signature(f) for key, f in functions.items()}, options)
        loaded = tf.saved_model.load(folder)
        for key in functions:
            try:
                loaded.signatures[key](tf.ones([2]))
                print(key, "runs")
            except tf.errors.InvalidArgumentError:
                print(key, "fails")
        shutil.copy(f"{folder}/saved_model.pb", OUT)


if __name__ == "__main__":
    main()
