"""Compiles the page's example program with JAX 0.12.1. Needs no accelerator, and allocates no array.

    python tools/programs/example.py www/examples/transformer-step.hlo.gz [DUMP_FOLDER]

It is one training step of a transformer on 16 devices, with two common mistakes left in for `program` to find.
The example names lines of this file, so an edit here calls for running it again.
"""

import gzip
import sys
import tempfile
from pathlib import Path

import jax
import jax.numpy as jnp
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", 16)
jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")  # File names without their folders.

LAYERS, WIDTH, HEADS, HIDDEN, VOCABULARY = 24, 2048, 16, 8192, 128_000
BATCH, LENGTH = 16, 1024
Params = dict[str, jax.Array]

mesh = jax.make_mesh((4, 4), ("data", "model"), axis_types=(AxisType.Auto, AxisType.Auto))


def array(shape: tuple[int, ...], spec: P, dtype: type = jnp.bfloat16) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, dtype, sharding=NamedSharding(mesh, spec))


PARAMS = {
    "embedding": array((VOCABULARY, WIDTH), P()),  # The first mistake: every device holds the whole table.
    "qkv": array((LAYERS, 3, WIDTH, HEADS, WIDTH // HEADS), P(None, None, "data", "model")),
    "out": array((LAYERS, HEADS, WIDTH // HEADS, WIDTH), P(None, "model", None, "data")),
    "up": array((LAYERS, WIDTH, HIDDEN), P(None, "data", "model")),
    "down": array((LAYERS, HIDDEN, WIDTH), P(None, "model", "data")),
}
TOKENS = array((BATCH, LENGTH), P("data"), jnp.int32)


def shard(x: jax.Array, *spec: str | None) -> jax.Array:
    return jax.lax.with_sharding_constraint(x, NamedSharding(mesh, P(*spec)))


def normalize(x: jax.Array) -> jax.Array:
    return x * jax.lax.rsqrt(jnp.mean(x * x, axis=-1, keepdims=True) + 1e-6)


@jax.checkpoint
def layer(x: jax.Array, weights: Params) -> tuple[jax.Array, None]:
    q, k, v = jnp.einsum("bsd,tdhe->tbshe", normalize(x), weights["qkv"])
    scores = jax.nn.softmax(jnp.einsum("bshe,bthe->bhst", q, k) * q.shape[-1] ** -0.5)
    attended = shard(jnp.einsum("bhst,bthe->bshe", scores, v), "data", None, "model")
    x = shard(x + jnp.einsum("bshe,hed->bsd", attended, weights["out"]), "data")
    hidden = shard(jax.nn.relu(normalize(x) @ weights["up"]), "data", None, "model")
    return shard(x + hidden @ weights["down"], "data"), None


def loss(params: Params, tokens: jax.Array, labels: jax.Array) -> jax.Array:
    x = shard(params["embedding"][tokens], "data")
    x, _ = jax.lax.scan(layer, x, {name: params[name] for name in ("qkv", "out", "up", "down")})
    logits = normalize(x) @ params["embedding"].T
    chosen = jnp.sum(logits * jax.nn.one_hot(labels, VOCABULARY), axis=-1)
    return jnp.mean(jax.nn.logsumexp(logits.astype(jnp.float32), axis=-1) - chosen)


def train_step(params: Params, tokens: jax.Array, labels: jax.Array) -> tuple[Params, jax.Array]:
    value, gradients = jax.value_and_grad(loss)(params, tokens, labels)
    return jax.tree.map(lambda param, gradient: param - 1e-3 * gradient, params, gradients), value


def compile_into(dump: Path) -> jax.stages.Compiled:
    # The second mistake: without `donate_argnums=0`, the old and the new parameters are held at once.
    step = jax.jit(train_step, out_shardings=({name: param.sharding for name, param in PARAMS.items()}, None))
    return step.lower(PARAMS, TOKENS, TOKENS).compile({"xla_dump_to": str(dump), "xla_dump_hlo_as_text": True})


def pack(dump: Path) -> bytes:
    """The files that `program` reads, each after the byte 0x1C and a line with its name."""
    endings = ("before_optimizations.txt", "after_optimizations.txt", "buffer-assignment.txt")
    files = [next(dump.glob(f"*train_step*{ending}")) for ending in endings]
    return gzip.compress(b"".join(b"\x1c%s\n%s" % (file.name.encode(), file.read_bytes()) for file in files), mtime=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[2] if len(sys.argv) > 2 else scratch)
        compile_into(folder)
        Path(sys.argv[1]).write_bytes(pack(folder))
