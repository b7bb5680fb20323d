"""Exports the page's example models with TensorFlow 2.21. Needs no GPU.

    python tools/examples/export.py www/examples

The graphs count toward the size of the site, so they are small, and the weights are left out.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf  # type: ignore
from tensorflow.python.framework.function import Defun  # type: ignore

Tensor = Any
tf1 = tf.compat.v1

WORDS = 4096
WIDTH = 256
BATCH = 32
LENGTH = 64
CLASSES = 8


def classifier() -> tuple[Any, Any]:
    """A text classifier split over two GPUs, with one call of each kind. Returns the module and its signature."""
    module = tf.Module()
    module.embedding = tf.Variable(tf.zeros([WORDS, WIDTH]))
    module.hidden = tf.Variable(tf.zeros([WIDTH, WIDTH]))
    module.head = tf.Variable(tf.zeros([WIDTH, CLASSES]))

    @tf.function
    def tokenize(text: Tensor) -> Tensor:
        return tf.strings.to_hash_bucket_fast(tf.strings.lower(text), WORDS)

    @tf.function
    def dense(x: Tensor, weights: Tensor) -> Tensor:
        return tf.nn.relu(tf.matmul(x, weights))

    @tf.function
    def encode(ids: Tensor) -> Tensor:
        x = tf.reduce_mean(tf.gather(module.embedding, ids), axis=1)
        with tf.name_scope("dense"):
            return dense(x, module.hidden)

    # A `Defun` is called directly, so its policy is single-device and the request inside it has no effect.
    @Defun(tf.float32, func_name="squash", shape_func=lambda op: [op.inputs[0].shape])
    def squash(x: Tensor) -> Tensor:
        with tf.device("/CPU:0"):
            return tf.tanh(x)

    # XLA compiles this one whole, so it is not inlined.
    @tf.function(jit_compile=True)
    def normalize(x: Tensor) -> Tensor:
        with tf.device("/GPU:0"):
            return tf.nn.softmax(x)

    @tf.function
    def classify(x: Tensor, sharpen: Tensor) -> Tensor:
        logits = tf.matmul(squash(x), module.head)
        with tf.device("/CPU:0"):
            logits = tf.debugging.check_numerics(logits, "logits")
        logits = tf.cond(sharpen, lambda: tf.square(logits), lambda: logits)
        with tf.name_scope("normalize"):
            return normalize(logits)

    def serve(text: Tensor, sharpen: Tensor) -> dict[str, Tensor]:
        with tf.name_scope("tokenize"):
            ids = tokenize(text)
        with tf.name_scope("encode"), tf.device("/GPU:0"):
            x = encode(ids)
        with tf.name_scope("classify"), tf.device("/GPU:1"):
            scores = classify(x, sharpen)
            label = tf.strings.as_string(tf.argmax(scores, axis=1))
        return {"scores": scores, "label": label}

    inputs = [tf.TensorSpec([BATCH, LENGTH], tf.string, "text"), tf.TensorSpec([], tf.bool, "sharpen")]
    return module, tf.function(serve, input_signature=inputs)


def conflict() -> None:
    """An embedding pinned to a GPU, whose sparse update has no GPU kernel. It fails without soft placement."""
    ids = tf1.placeholder(tf.int64, [BATCH], "ids")
    with tf.device("/GPU:0"):
        table = tf1.get_variable("embedding", [WORDS, WIDTH], initializer=tf1.zeros_initializer(), use_resource=True)
        loss = tf.reduce_sum(tf.gather(table, ids, name="lookup"), name="loss")
    tf1.train.RMSPropOptimizer(0.01).minimize(loss)


def towers() -> None:
    """Data parallelism as TensorFlow 1 wrote it: weights on the CPU, copied to a tower on each GPU at every step."""
    with tf.device("/CPU:0"):
        batch = tf1.placeholder(tf.float32, [2 * BATCH, WIDTH], "batch")
        weights = tf1.get_variable("weights", [WIDTH, WIDTH], initializer=tf1.zeros_initializer(), use_resource=True)
        shards = tf.split(batch, 2)
    gradients = []
    for index, shard in enumerate(shards):
        with tf.device(f"/GPU:{index}"), tf.name_scope(f"tower_{index}"):
            loss = tf.nn.l2_loss(tf.nn.relu(tf.matmul(shard, weights)), name="loss")
            gradients += tf.gradients(loss, weights)
            tf1.summary.scalar("loss_summary", loss)
    with tf.device("/CPU:0"):
        tf1.train.GradientDescentOptimizer(0.01).apply_gradients([(tf.add_n(gradients), weights)])


def write_graph(build: Callable[[], None], path: Path) -> None:
    with tf.Graph().as_default() as graph:
        build()
    path.write_bytes(graph.as_graph_def(add_shapes=True).SerializeToString(deterministic=True))


def main(folder: Path) -> None:
    module, signature = classifier()
    with tempfile.TemporaryDirectory() as scratch:
        tf.saved_model.save(module, scratch, signature)
        shutil.copyfile(Path(scratch, "saved_model.pb"), folder / "saved_model.pb")
    write_graph(conflict, folder / "conflict.pb")
    write_graph(towers, folder / "towers.pb")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
