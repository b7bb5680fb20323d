"""Writes a large program for benches/program.py: a transformer with no loop over its layers. Needs JAX 0.12.1.

    python tools/programs/large.py FILE [--layers 160]

It is compiled for 64 CPUs; read it with `--shape data=4,fsdp=4,model=4`.
"""

import argparse
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh
from programs import Program, Tree, array, shard

WIDTH, HEADS, HEAD, VOCABULARY = 1024, 16, 64, 8192
BATCH = ("data", "fsdp")


def transformer(mesh: Mesh, layers: int) -> Program:
    @jax.checkpoint
    def block(x: Array, w: Tree) -> Tree:
        w = jax.tree.map(lambda leaf: leaf.astype(jnp.bfloat16), w)
        normal = x * lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-3) * w["scale"]
        q, k, v = jnp.einsum("bsd,tdhe->tbshe", normal, w["qkv"])
        attended = jnp.einsum("bhst,bthe->bshe", jax.nn.softmax(jnp.einsum("bshe,bthe->bhst", q, k)), v)
        x = shard(mesh, x + jnp.einsum("bshe,hed->bsd", attended, w["out"]), BATCH)
        hidden = shard(mesh, jax.nn.gelu(x @ w["up"]), BATCH, None, "model")
        return shard(mesh, x + hidden @ w["down"], BATCH), None

    def loss(weights: Tree, tokens: Array) -> Array:
        table = weights["embedding"].astype(jnp.bfloat16)
        x, _ = lax.scan(block, shard(mesh, table[tokens], BATCH), weights["layers"], unroll=layers)
        logits = jnp.einsum("bsd,vd->bsv", x, table).astype(jnp.float32)
        return -jnp.mean(jax.nn.log_softmax(logits) * jax.nn.one_hot(tokens, VOCABULARY))

    def step(weights: Tree, momentum: Tree, tokens: Array) -> Tree:
        value, gradients = jax.value_and_grad(loss)(weights, tokens)
        norm = jnp.sqrt(sum(jnp.sum(g * g) for g in jax.tree.leaves(gradients)))
        momentum = jax.tree.map(lambda m, g: 0.9 * m + g / norm, momentum, gradients)
        return jax.tree.map(lambda w, m: w - 0.01 * m, weights, momentum), momentum, value

    weights = {
        "embedding": array(mesh, "float32", (VOCABULARY, WIDTH), "model", "fsdp"),
        "layers": {
            "qkv": array(mesh, "float32", (layers, 3, WIDTH, HEADS, HEAD), None, None, "fsdp", "model"),
            "out": array(mesh, "float32", (layers, HEADS, HEAD, WIDTH), None, "model", None, "fsdp"),
            "up": array(mesh, "float32", (layers, WIDTH, 4 * WIDTH), None, "fsdp", "model"),
            "down": array(mesh, "float32", (layers, 4 * WIDTH, WIDTH), None, "model", "fsdp"),
            "scale": array(mesh, "float32", (layers, WIDTH)),
        },
    }
    kept = jax.tree.map(lambda leaf: leaf.sharding, weights)
    function = jax.jit(step, donate_argnums=(0, 1), out_shardings=(kept, kept, None))
    return Program(function, (weights, weights, array(mesh, "int32", (32, 256), BATCH)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--layers", type=int, default=160)
    options = parser.parse_args()
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", 64)
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    function, arguments = transformer(Mesh(np.reshape(jax.devices(), (4, 4, 4)), (*BATCH, "model")), options.layers)
    options.file.write_text(function.lower(*arguments).compile().as_text())


if __name__ == "__main__":
    main()
