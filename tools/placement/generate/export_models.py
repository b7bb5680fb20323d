"""Has TensorFlow and Keras export real architectures, without weights.

    python export_models.py FOLDER [NAME...]

Each exporter gets an empty folder and returns the one file to keep.
"""

import os
import shutil
import sys
import tempfile
import traceback
from typing import Any

import tensorflow as tf

tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 3
)
import keras  # noqa: E402  (after the virtual devices exist)

L = keras.layers
v1 = tf.compat.v1


def spec(*shape: int | None, dtype: Any = tf.float32) -> Any:
    return tf.TensorSpec(shape, dtype)


def save_keras(model: Any, folder: str) -> Any:
    model.export(folder, verbose=False)
    return folder + "/saved_model.pb"


def save_function(folder: str, function: Any, specs: Any, **tracked: Any) -> Any:
    module = tf.Module()
    for key, value in tracked.items():
        setattr(module, key, value)
    module.run = tf.function(function, input_signature=specs)
    tf.saved_model.save(module, folder, signatures=module.run)
    return folder + "/saved_model.pb"


def train_step(model: Any, optimizer: Any, loss: Any) -> Any:
    def step(x: Any, y: Any) -> Any:
        with tf.GradientTape() as tape:
            value = tf.reduce_mean(loss(y, model(x, training=True)))
        optimizer.apply(tape.gradient(value, model.trainable_variables), model.trainable_variables)
        return value

    optimizer.build(model.trainable_variables)
    return step


def state(*owners: Any) -> Any:
    values = [getattr(v, "value", v) for owner in owners for v in owner.variables]
    return [v for v in values if isinstance(v, tf.Variable)]


def cnn_mobilenet(folder: str) -> Any:
    return save_keras(keras.applications.MobileNet(weights=None, alpha=0.25, input_shape=(64, 64, 3)), folder)


def lstm(folder: str) -> Any:
    x = keras.Input((20,), dtype="int32")
    h = L.Bidirectional(L.LSTM(8, return_sequences=True))(L.Embedding(100, 8, mask_zero=True)(x))
    return save_keras(keras.Model(x, L.Dense(2, activation="softmax")(L.LSTM(8)(h))), folder)


def transformer_block(folder: str) -> Any:
    x = keras.Input((16,), dtype="int32")
    h = L.Embedding(100, 16)(x)
    for _ in range(2):
        h = L.LayerNormalization()(h + L.MultiHeadAttention(2, 8)(h, h, use_causal_mask=True))
        h = L.LayerNormalization()(h + L.Dense(16)(L.Dropout(0.1)(L.Dense(32, activation="gelu")(h))))
    return save_keras(keras.Model(x, L.Dense(100)(h)), folder)


def data_pipeline(folder: str) -> Any:
    def run(files: Any) -> Any:
        def parse(record: Any) -> Any:
            row = tf.io.parse_single_example(record, {"x": tf.io.FixedLenFeature([4], tf.float32)})
            return row["x"] * 2

        data = tf.data.TFRecordDataset(files).map(parse).shuffle(64, seed=1).batch(8).prefetch(1)
        total = tf.reduce_sum(next(iter(data)), 0)
        for batch in data:
            total += tf.reduce_sum(batch, 0)
        return total + data.reduce(0.0, lambda a, b: a + tf.reduce_sum(b))

    return save_function(folder, run, [spec(None, dtype=tf.string)])


def text_lookup(folder: str) -> Any:
    table = tf.lookup.StaticVocabularyTable(
        tf.lookup.KeyValueTensorInitializer(["a", "b", "c"], tf.constant([0, 1, 2], tf.int64)), 2
    )
    embedding = tf.Variable(tf.zeros([5, 4]))

    def run(text: Any) -> Any:
        words = tf.strings.split(tf.strings.regex_replace(tf.strings.lower(text), "[.,]", ""))
        ids = table.lookup(words.to_tensor(""))
        return tf.reduce_mean(tf.nn.embedding_lookup(embedding, ids), 1)

    return save_function(folder, run, [spec(None, dtype=tf.string)], table=table, embedding=embedding)


def train_adam(folder: str) -> Any:
    model = keras.Sequential(
        [
            keras.Input((12, 12, 1)),
            L.Conv2D(4, 3),
            L.BatchNormalization(),
            L.ReLU(),
            L.MaxPool2D(),
            L.Flatten(),
            L.Dense(10),
        ]
    )
    optimizer = keras.optimizers.Adam()
    step = train_step(model, optimizer, keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    return save_function(
        folder, step, [spec(None, 12, 12, 1), spec(None, dtype=tf.int32)], state=state(model, optimizer)
    )


def mirrored_step(folder: str) -> Any:
    strategy = tf.distribute.MirroredStrategy(["CPU:1", "CPU:2"], tf.distribute.ReductionToOneDevice())
    with strategy.scope():
        w = [tf.Variable(tf.ones([4, 4]), aggregation=tf.VariableAggregation.MEAN) for _ in range(2)]

    def replica(x: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.relu(x @ w[0]) @ w[1])
        for variable, gradient in zip(w, tape.gradient(loss, w)):
            variable.assign_sub(0.1 * gradient)
        return loss

    # Saving a SavedModel would fold the replicas into one, so keep the traced graph as it is.
    step = tf.function(lambda x: strategy.reduce("SUM", strategy.run(replica, (x,)), None))
    graph = step.get_concrete_function(spec(None, 4)).graph.as_graph_def()
    return tf.io.write_graph(graph, folder, "graph.pb", as_text=False)


def decode_loop(folder: str) -> Any:
    w = tf.Variable(tf.zeros([8, 8]))

    def run(x: Any, steps: Any, mode: Any) -> Any:
        out = tf.TensorArray(tf.float32, size=steps)
        words = tf.TensorArray(tf.string, size=steps)
        for i in tf.range(steps):
            x = tf.switch_case(mode, [lambda: tf.tanh(x @ w), lambda: tf.nn.relu(x @ w), lambda: x])
            if tf.reduce_max(x) > 1:
                x = x / tf.norm(x)
            out = out.write(i, x)
            words = words.write(i, tf.strings.as_string(tf.argmax(x, 1)))
        return out.stack(), words.stack()

    return save_function(folder, run, [spec(1, 8), spec(dtype=tf.int32), spec(dtype=tf.int32)], w=w)


def split_model(folder: str) -> Any:
    w = [tf.Variable(tf.zeros([8, 8])) for _ in range(2)]
    compiled = tf.function(lambda x: tf.nn.gelu(x) * x, jit_compile=True)

    @tf.function
    def stage(x: Any, weight: Any) -> Any:
        return compiled(x @ weight)

    def run(x: Any) -> Any:
        for i in range(2):
            with tf.device(f"/GPU:{i}"):
                x = stage(x, w[i])
        with tf.device("/CPU:0"):
            return tf.math.top_k(x, 2).indices

    return save_function(folder, run, [spec(None, 8)], w=w)


def tf1_network(sizes: Any, resource: bool = False) -> Any:
    x, y = v1.placeholder(tf.float32, [None, sizes[0]], "x"), v1.placeholder(tf.int64, [None], "y")
    for i, (a, b) in enumerate(zip(sizes, sizes[1:])):
        x = tf.nn.relu(
            x @ v1.get_variable(f"w{i}", [a, b], use_resource=resource)
            + v1.get_variable(f"b{i}", [b], use_resource=resource)
        )
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=x))


def tf1_parameter_server(folder: str) -> Any:
    with tf.Graph().as_default() as graph:
        with v1.device(v1.train.replica_device_setter(1, worker_device="/job:worker/task:1")):
            loss = tf1_network([8, 16, 4])
            v1.train.AdamOptimizer().minimize(loss, v1.train.get_or_create_global_step())
            v1.summary.scalar("loss", loss)
            v1.train.Saver(sharded=True)
            v1.global_variables_initializer()
    return tf.io.write_graph(graph, folder, "graph.pb", as_text=False)


def tf1_queue_text(folder: str) -> Any:
    with tf.Graph().as_default() as graph:
        _, record = v1.TextLineReader().read(v1.train.string_input_producer(["rows.csv"], seed=1))
        row = tf.stack(tf.io.decode_csv(record, [[0.0]] * 4))
        batch = v1.train.batch([row], 4)
        with tf.device("/gpu:0"):
            w = v1.get_variable("w", [4, 4], use_resource=False)
            h = tf.while_loop(lambda i, h: i < 3, lambda i, h: (i + 1, tf.tanh(h @ w)), [0, batch])[1]
            v1.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(h))
    return tf.io.write_graph(graph, folder, "graph.pbtxt")


def tf1_towers_meta(folder: str) -> Any:
    v1.disable_control_flow_v2()
    with tf.Graph().as_default():
        with tf.device("/cpu:0"):
            w = v1.get_variable("w", [4, 4], use_resource=False)
        losses = []
        for i in range(2):
            with tf.device(f"/gpu:{i}"), tf.name_scope(f"tower{i}"):
                x = v1.placeholder(tf.float32, [5, 2, 4])
                h = tf.scan(lambda h, step: tf.tanh((h + step) @ w), x)
                losses.append(tf.cond(tf.reduce_sum(h) > 0, lambda: tf.reduce_sum(h), lambda: 0.0))
        v1.train.MomentumOptimizer(0.1, 0.9).minimize(tf.add_n(losses), colocate_gradients_with_ops=True)
        v1.train.Saver().export_meta_graph(folder + "/model.meta")
    v1.enable_control_flow_v2()
    return folder + "/model.meta"


def export(exporters: Any) -> None:
    out, only = sys.argv[1], sys.argv[2:]
    for exporter in exporters:
        if only and exporter.__name__ not in only:
            continue
        keras.backend.clear_session()
        keras.utils.set_random_seed(1)
        with tempfile.TemporaryDirectory() as folder:
            try:
                made = exporter(folder)
            except Exception:
                traceback.print_exc()
                print("FAILED", exporter.__name__, flush=True)
                continue
            os.makedirs(f"{out}/{exporter.__name__}", exist_ok=True)
            shutil.copy(made, f"{out}/{exporter.__name__}")
            print(exporter.__name__, os.path.getsize(made), flush=True)


if __name__ == "__main__":
    export(
        [
            cnn_mobilenet,
            lstm,
            transformer_block,
            data_pipeline,
            text_lookup,
            train_adam,
            mirrored_step,
            decode_loop,
            split_model,
            tf1_parameter_server,
            tf1_queue_text,
            tf1_towers_meta,
        ]
    )
