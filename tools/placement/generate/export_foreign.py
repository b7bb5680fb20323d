"""Writes small files that people mistake for a SavedModel, for the `bad` group.

CACHE/venv/bin/python export_foreign.py FOLDER
"""

import pathlib
import shutil
import sys
import tempfile

import keras
import tensorflow as tf

out = pathlib.Path(sys.argv[1])
out.mkdir(parents=True, exist_ok=True)
model = keras.Sequential([keras.Input([3]), keras.layers.Dense(2)])
double = tf.function(lambda x: x * 2, input_signature=[tf.TensorSpec([3])])
(out / "tflite").write_bytes(
    tf.lite.TFLiteConverter.from_concrete_functions([double.get_concrete_function()], double).convert()
)
with tempfile.TemporaryDirectory() as folder:
    model.save(f"{folder}/model.keras")
    model.save(f"{folder}/model.h5")
    tf.train.Checkpoint(weights=tf.Variable([1.0, 2.0])).write(f"{folder}/model")
    for ending in ("keras", "h5", "index"):
        shutil.copy(f"{folder}/model.{ending}", out / ending)
