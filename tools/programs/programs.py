"""The JAX programs behind tests/programs/cases. Each takes a mesh and gives a `Program`; no array is ever allocated.

The cases name lines of this file as their `source`, so an edit here calls for recording them again.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.experimental import io_callback
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

Axes = str | tuple[str, ...] | None
Tree = Any


class Program(NamedTuple):
    function: Any  # Anything with a `lower` method.
    arguments: tuple


def array(mesh: Mesh, dtype: Any, shape: tuple[int, ...], *spec: Axes) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, dtype, sharding=NamedSharding(mesh, P(*spec)))


def shard(mesh: Mesh, x: Array, *spec: Axes) -> Array:
    return lax.with_sharding_constraint(x, NamedSharding(mesh, P(*spec)))


def per_device(mesh: Mesh, in_specs: Tree, out_specs: Tree, **options: Any) -> Callable:
    """`shard_map` as a decorator, in any version of JAX."""
    specs = {"mesh": mesh, "in_specs": in_specs, "out_specs": out_specs}
    if hasattr(jax, "shard_map"):
        return functools.partial(jax.shard_map, **specs, check_vma=False, **options)
    from jax.experimental.shard_map import shard_map

    return functools.partial(shard_map, **specs, check_rep=False)


def on_rows(mesh: Mesh, function: Callable, *scalars: str) -> Program:
    """Runs `function` on each device's rows of a matrix, and on replicated scalars of the given types."""
    rows = P(mesh.axis_names)
    mapped = per_device(mesh, (rows, *[P()] * len(scalars)), rows)(function)
    matrix = array(mesh, "float32", (24 * mesh.size, 60), *rows)
    return Program(jax.jit(mapped), (matrix, *(array(mesh, dtype, ()) for dtype in scalars)))


def rotate(mesh: Mesh, x: Array, axis: str, step: int = 1) -> Array:
    size = mesh.shape[axis]
    return jnp.tanh(lax.ppermute(x, axis, [(i, (i + step) % size) for i in range(size)]))


def trained(loss: Callable, weights: Tree, *batch: Tree) -> Program:
    def update(weights: Tree, *batch: Tree) -> Tree:
        return jax.tree.map(jnp.subtract, weights, jax.grad(loss)(weights, *batch))

    kept = jax.tree.map(lambda leaf: leaf.sharding, weights)
    return Program(jax.jit(update, donate_argnums=0, out_shardings=kept), (weights, *batch))


# ---- Models ----


def switch_experts(mesh: Mesh) -> Program:
    """Top-1 routing with a capacity. The all-to-all runs over two axes, against the mesh's order."""
    across, count = ("expert", "data"), mesh.shape["expert"] * mesh.shape["data"]

    @per_device(mesh, (P(), P(across, None, "model"), P(across)), P(across))
    def route(router: Array, experts: Array, x: Array) -> Array:
        chosen = jax.nn.one_hot(jnp.argmax(x @ router, -1), count, dtype=x.dtype)
        slots = jax.nn.one_hot(jnp.cumsum(chosen, 0).astype(int) - 1, 5, dtype=x.dtype) * chosen[..., None]
        arrived = lax.all_to_all(jnp.einsum("tec,td->ecd", slots, x), across, 0, 0)
        done = lax.all_gather(arrived @ experts[0], "model", axis=2, tiled=True)
        return jnp.einsum("tec,ecd->td", slots, lax.all_to_all(done, across, 0, 0))

    experts = array(mesh, "bfloat16", (count, 48, 48), across, None, "model")
    tokens = array(mesh, "bfloat16", (16 * count, 48), across)
    return Program(jax.jit(route), (array(mesh, "bfloat16", (48, count)), experts, tokens))


def two_way_pipeline(mesh: Mesh) -> Program:
    """Microbatches enter at both ends, and the gradient runs each permute backwards."""
    forward = [(i, i + 1) for i in range(mesh.shape["stage"] - 1)]

    @per_device(mesh, (P("stage"), P(None, "data")), P())
    def loss(weights: Array, batches: Array) -> Array:
        def tick(state: Tree, batch: Array) -> Tree:
            down = lax.ppermute(jnp.tanh((state[0] + batch) * weights), "stage", forward)
            up = lax.ppermute(jnp.tanh((state[1] - batch) * weights), "stage", [pair[::-1] for pair in forward])
            return (down, up), None

        (down, up), _ = lax.scan(tick, (batches[0], batches[1]), batches)
        return lax.pmean(jnp.vdot(down, up), ("data", "stage"))

    weights = array(mesh, "float32", (mesh.shape["stage"], 40), "stage")
    return trained(loss, weights, array(mesh, "float32", (11, 12, 40), None, "data"))


def accumulation(mesh: Mesh) -> Program:
    """A scan over microbatches, around a scan over rematerialized layers."""

    @jax.checkpoint
    def layer(x: Array, w: Array) -> Tree:
        return shard(mesh, jnp.tanh(x @ w), ("replica", "fsdp"), "model"), None

    def loss(weights: Array, batches: Array) -> Array:
        microbatch = jax.checkpoint(lambda total, x: (total + lax.scan(layer, x, weights)[0].sum(), None))
        return lax.scan(microbatch, 0.0, batches)[0]

    weights = array(mesh, "float32", (5, 96, 96), None, "fsdp", "model")
    return trained(loss, weights, array(mesh, "float32", (3, 48, 96), None, ("replica", "fsdp")))


def sharded_optimizer(mesh: Mesh) -> Program:
    """Each device keeps one slice of the momentum. Only the momentum is donated, and it changes place."""
    both = ("host", "chip")

    @per_device(mesh, (P(), P(both), P(both)), (P(both), P(), P()))
    def update(weights: Array, momentum: Array, x: Array) -> Tree:
        gradient = jax.grad(lambda w: jnp.tanh(x * w).sum())(weights)
        gradient = lax.psum_scatter(gradient, "host", tiled=True)
        momentum = 0.9 * momentum + lax.psum_scatter(gradient, "chip", tiled=True)
        norm = lax.psum(jnp.vdot(momentum, momentum), both)
        return momentum, weights - lax.all_gather((momentum / norm).astype(weights.dtype), both, tiled=True), norm

    size = 35 * mesh.size
    state = array(mesh, "bfloat16", (size,)), array(mesh, "float32", (size,), both)
    return Program(jax.jit(update, donate_argnums=1), (*state, array(mesh, "bfloat16", (mesh.size, size), both)))


def decoding(mesh: Mesh) -> Program:
    """Decodes until every row has ended, with a donated cache and a typed key."""

    def decode(table: Array, cache: Array, key: Array) -> Tree:
        def step(state: Tree) -> Tree:
            at, tokens, cache = state
            cache = lax.dynamic_update_index_in_dim(cache, table[tokens], at, 1)
            return at + 1, jnp.argmax(cache.sum(1) @ table.T + jax.random.key_data(key)[0], -1), cache

        start = 0, jnp.ones(len(cache), int), cache
        return lax.while_loop(lambda state: (state[0] < 20) & state[1].any(), step, start)

    cache = array(mesh, "float32", (12, 20, 32), "data")
    key = array(mesh, jax.eval_shape(jax.random.key, 0).dtype, ())
    return Program(jax.jit(decode, donate_argnums=1), (array(mesh, "float32", (600, 32), "model"), cache, key))


def halo_convolution(mesh: Mesh) -> Program:
    """An image split both ways, so that windows reach into the neighbours."""

    def features(image: Array, kernel: Array) -> Array:
        x = lax.conv_general_dilated(image, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        return lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 1, 1), (1, 2, 1, 1), "SAME")

    image = array(mesh, "float32", (2, 36, 36, 3), None, "rows", "columns")
    return Program(jax.jit(features), (image, array(mesh, "float32", (5, 3, 3, 8))))


def stencil(mesh: Mesh) -> Program:
    """Sweeps in fixed rounds of eight, until the residual is small."""

    def solve(x: Array, tolerance: Array) -> Array:
        def sweep(_: Array, x: Array) -> Array:
            return x + rotate(mesh, x[:1], "x") + rotate(mesh, x[:, -1:], "y", -1)

        def unsettled(x: Array) -> Array:
            return lax.pmax(jnp.abs(x).max(), ("x", "y")) > tolerance

        return lax.while_loop(unsettled, lambda x: lax.fori_loop(0, 8, sweep, x), sweep(0, x))

    return on_rows(mesh, solve, "float32")


# ---- Operations that the partitioner finds awkward ----


def spectrum(mesh: Mesh) -> Program:
    """A two-dimensional transform, one dimension at a time."""

    def transform(x: Array) -> Tree:
        rows = shard(mesh, jnp.fft.fft(x, axis=1), None, ("b", "a"))
        whole = jnp.fft.fft(rows, axis=0)
        return whole, jnp.sum(whole * rows)

    return Program(jax.jit(transform), (array(mesh, "complex64", (48, 96), ("a", "b")),))


def ranking(mesh: Mesh) -> Program:
    def rank(scores: Array, ids: Array) -> Tree:
        return lax.top_k(scores, 3), lax.sort((scores, ids), dimension=0), jnp.cumsum(ids, 1)

    return Program(jax.jit(rank), tuple(array(mesh, dtype, (12, 60), "a", "b") for dtype in ("float32", "int32")))


def lookups(mesh: Mesh) -> Program:
    """A gather and its scatter, on a table whose rows are split over two axes."""
    table = array(mesh, "float32", (240, 16), ("c", "a"), "d")
    return trained(lambda table, ids: jnp.square(table[ids]).sum(), table, array(mesh, "int32", (12, 7), "b"))


def uneven(mesh: Mesh) -> Program:
    """Slices that the devices do not divide, so that shards are padded and shifted."""

    def trim(x: Array) -> Tree:
        inner = shard(mesh, x[3:-4, 1:], "a", "b")
        return jnp.flip(inner, 0).sum(1), jnp.pad(inner, ((7, 0), (0, 1)))

    return Program(jax.jit(trim), (array(mesh, "float32", (30, 18), "a", "b"),))


def factoring(mesh: Mesh) -> Program:
    """Library calls, which cannot be partitioned."""

    def solve(a: Array, b: Array) -> Array:
        return lax.linalg.triangular_solve(a.T @ a, b, left_side=True, lower=True)

    return Program(jax.jit(solve), (array(mesh, "float32", (70, 28), "a"), array(mesh, "float32", (28, 14), None, "a")))


def reshuffle(mesh: Mesh) -> Program:
    """Moves axes from one dimension to another, and swaps their order within one."""

    def move(x: Array) -> Tree:
        swapped = shard(mesh, x + 1, ("b", "a"), "d", "c")
        moved = shard(mesh, swapped * 2, ("b", "a"), "c", "d")
        return swapped, moved, jnp.sin(swapped).reshape(2, 12, 2, -1).sum((0, 2))

    return Program(jax.jit(move), (array(mesh, "float16", (24, 24, 24), ("a", "b"), "c", "d"),))


# ---- Control flow ----


def nested_scans(mesh: Mesh) -> Program:
    """Scans that are reversed, partly unrolled, of one turn and of none. One function is called at three depths."""
    blend = jax.jit(lambda x: jnp.tanh(lax.psum(x, "b")))

    def repeat(body: Callable, x: Array, length: int, **options: Any) -> Array:
        return lax.scan(lambda x, _: (body(x), None), x, None, length, **options)[0]

    def outer(x: Array) -> Array:
        x = repeat(lambda x: repeat(blend, rotate(mesh, x, "a"), 7, unroll=3), blend(x), 4, reverse=True)
        return repeat(lambda x: lax.pmin(x, "a"), repeat(blend, x, 0), 1)

    return on_rows(mesh, lambda x: repeat(outer, blend(x), 13))


def counters(mesh: Mesh) -> Program:
    """Counters that are negative, unsigned, tested from the right or with `<=`, and one that is not first."""

    def count(x: Array) -> Array:
        def loop(x: Array, start: Any, going: Callable, step: int) -> Array:
            return lax.while_loop(lambda s: going(s[1]), lambda s: (rotate(mesh, s[0], "a"), s[1] + step), (x, start))[
                0
            ]

        x = loop(x, -9, lambda i: i <= 9, 2)
        x = loop(x, jnp.uint32(3), lambda i: lax.gt(jnp.uint32(1000), i), 7)
        return loop(x, 40, lambda i: i > -3, -6)

    return on_rows(mesh, count)


def doubling(mesh: Mesh) -> Program:
    """A counter that doubles, so that only the count that XLA wrote down tells the turns."""

    def grow(x: Array) -> Array:
        return lax.while_loop(lambda s: s[0] < 100, lambda s: (s[0] * 2, rotate(mesh, s[1], "a", 2)), (1, x))[1]

    return on_rows(mesh, grow)


def open_bounds(mesh: Mesh) -> Program:
    """A start, a step and a bound that come from the data, inside and around counted loops."""

    def iterate(x: Array, n: Array) -> Array:
        x = lax.fori_loop(n, 10, lambda _, x: rotate(mesh, x, "a"), x)
        x = lax.while_loop(lambda s: s[0] < 64, lambda s: (s[0] + n, rotate(mesh, s[1], "b")), (0, x))[1]

        def epoch(_: Array, x: Array) -> Array:
            return lax.fori_loop(0, n, lambda _, x: jnp.sin(lax.psum(x, "a")), lax.pmax(x, "b"))

        return lax.fori_loop(2, 8, epoch, x)

    return on_rows(mesh, iterate, "int32")


def decisions(mesh: Mesh) -> Program:
    """A switch in a cond in a loop. Two of its branches are the same function."""

    def decide(x: Array, flag: Array, which: Array) -> Array:
        def spread(x: Array) -> Array:
            return lax.all_gather(x, "b").prod(0)

        def circle(x: Array) -> Array:
            return lax.fori_loop(0, 3, lambda _, x: rotate(mesh, x, "a"), x)

        def turn(i: Array, x: Array) -> Array:
            chosen = functools.partial(lax.switch, which + i, [spread, jnp.exp, circle, spread])
            return lax.pmin(lax.cond(flag, chosen, lambda x: lax.psum(x, ("a", "b")), x), "a")

        return lax.fori_loop(0, 6, turn, x)

    return on_rows(mesh, decide, "bool", "int32")


# ---- Groups ----


def subgroups(mesh: Mesh) -> Program:
    """Groups within an axis of six, in no order, and permutes that leave devices out or in place."""

    def exchange(x: Array) -> Array:
        x = jnp.sin(lax.all_gather(x, "b", axis_index_groups=[[5, 0, 3], [2, 4, 1]]).prod(0))
        x = jnp.sin(lax.psum_scatter(x, "b", axis_index_groups=[[0, 1], [3, 2], [4, 5]], tiled=True))
        x = jnp.sin(lax.all_to_all(x, "b", 0, 1, axis_index_groups=[[0, 2, 4], [5, 3, 1]], tiled=True))
        x = jnp.sin(lax.ppermute(x, "b", [(0, 0), (1, 4), (4, 1)]))
        return lax.ppermute(x, ("a", "b"), [(0, 7), (7, 3)])

    return on_rows(mesh, exchange)


def lone_axes(mesh: Mesh) -> Program:
    """Collectives over each axis of a mesh, some of whose axes have one device."""

    def exchange(x: Array) -> Array:
        for axis in mesh.axis_names:
            x = rotate(mesh, lax.all_gather(jnp.sin(lax.psum(x, axis)), axis).prod(0), axis)
        return x

    return on_rows(mesh, exchange)


def partly_manual(mesh: Mesh) -> Program:
    """`shard_map` over one axis, with the others left to the partitioner."""

    @per_device(mesh, (P("stage"), P()), P("stage"), axis_names={"stage"})
    def stage(w: Array, x: Array) -> Array:
        return lax.fori_loop(0, 4, lambda _, x: rotate(mesh, x @ w[0], "stage"), x)

    weights = array(mesh, "float32", (mesh.shape["stage"], 32, 32), "stage", "model")
    return Program(jax.jit(stage), (weights, array(mesh, "float32", (12, 32), "data", "model")))


def explicit_types(mesh: Mesh) -> Program:
    """Needs explicit axes. The product stays unreduced through a loop, and is summed once."""

    def total(xs: Array, w: Array) -> Tree:
        def product(x: Array) -> Array:
            return jnp.dot(x, w, out_sharding=P("data", None, unreduced={"model"}))

        partial, _ = lax.scan(lambda partial, x: (partial + product(x), None), product(xs[0]), xs)
        return jax.sharding.reshard(partial, P("data", "model")), jax.sharding.reshard(w, P(None, ("model", "data")))

    xs = array(mesh, "float32", (5, 12, 48), None, "data", "model")
    return Program(jax.jit(total), (xs, array(mesh, "float32", (48, 72), "model", None)))


def nested_replicas(mesh: Mesh) -> Program:
    """Two levels of `pmap`, which JAX 0.4 compiles to replicas. Its groups may differ in size."""

    def average(x: Array) -> Array:
        x = jnp.sin(lax.psum(x, "a"))
        x = jnp.sin(lax.psum(x, "b", axis_index_groups=[[0], [1, 2, 3]]))
        return lax.all_to_all(x, "b", 0, 0)

    shape = (*mesh.devices.shape, mesh.shape["b"], 9)
    return Program(jax.pmap(jax.pmap(average, "b"), "a"), (jax.ShapeDtypeStruct(shape, "float32"),))


# ---- Types, names and signatures ----


def narrow_types(mesh: Mesh) -> Program:
    """Gathers arrays whose elements take a byte or less. Each shard has an odd count of them."""
    types = "bool int4 uint4 float4_e2m1fn float8_e4m3fn float8_e5m2 float8_e8m0fnu int8".split()
    arrays = {name: array(mesh, name, (3 * mesh.size, 7), "a") for name in types}
    return Program(jax.jit(lambda arrays: arrays, out_shardings=NamedSharding(mesh, P())), (arrays,))


def wide_types(mesh: Mesh) -> Program:
    """Needs 64-bit types, which the loop's counter has too."""

    def mix(z: Array, n: Array, x: Array) -> Tree:
        x = lax.fori_loop(0, 17, lambda i, x: x / x.sum() + i, x)
        return z.sum(0), n.max(), shard(mesh, x, None, "a")

    return Program(jax.jit(mix), tuple(array(mesh, t, (10, 15), "a") for t in ("complex128", "uint64", "float64")))


def odd_names(mesh: Mesh) -> Program:
    """Keys and scopes that look like HLO's own syntax, or need escapes."""
    keys = ['say "hi"', "it's", "back\\slash", "}, sharding={replicated}", "größe/重み", "/*index=5*/", "two\nlines"]

    def total(tree: Tree) -> Tree:
        with jax.named_scope('x = f32[] all-reduce(%y), replica_groups={{0,1}} "'):
            return {key: leaf.sum(0) for key, leaf in tree.items()}

    leaves = {key: array(mesh, "float32", (mesh.size, 2 + i), mesh.axis_names[i % 2]) for i, key in enumerate(keys)}
    return Program(jax.jit(total), (leaves,))


def passing_through(mesh: Mesh) -> Program:
    """Results that are an argument, the same array twice, a constant or empty. One donation cannot be used."""

    def forward(kept: Array, unused: Array, shrunk: Array, empty: Array, scale: Array) -> Tree:
        small = shrunk.sum(0) * scale
        return {"kept": kept, "twice": (small, [small, None]), "constant": jnp.arange(3), "empty": empty + 1}

    matrix = array(mesh, "float32", (12, 10), "a", "b")
    arguments = matrix, matrix, array(mesh, "int16", (6, 4), "a"), array(mesh, "int32", (0, 4)), array(mesh, "int8", ())
    return Program(jax.jit(forward, donate_argnums=(0, 2), keep_unused=True), arguments)


def no_results(mesh: Mesh) -> Program:
    """Only prints."""
    return Program(jax.jit(lambda x: jax.debug.print("sum: {}", x.sum())), (array(mesh, "float32", (18, 5), "a"),))


def no_arguments(mesh: Mesh) -> Program:
    def make() -> Array:
        x = shard(mesh, jnp.sin(lax.broadcasted_iota(jnp.float32, (600, 600), 0)), "a", "b")
        return x / x.sum(0)

    return Program(jax.jit(make, out_shardings=NamedSharding(mesh, P("b", "a"))), ())


def ordered_callback(mesh: Mesh) -> Program:
    """An ordered effect puts a token among the parameters and the results."""

    def log(x: Array) -> Array:
        def step(_: Array, x: Array) -> Array:
            return x * io_callback(float, jax.ShapeDtypeStruct((), x.dtype), x.sum(), ordered=True)

        return lax.fori_loop(0, 3, step, x)

    return Program(jax.jit(log, donate_argnums=0), (array(mesh, "float32", (8, 5), "a"),))
