// A released wasm file carries the page's module inside it, compressed. `src/bin/unpacker.rs` is the other half.

/** Small enough that no piece holds up the page around us. */
const PIECE_BYTES = 1 << 18;

/**
 * @typedef {object} Unpacker
 * @property {WebAssembly.Memory} memory
 * @property {(size: number) => number} reserve
 * @property {(packed: number, size: number) => number} open
 * @property {(reader: number, piece: number, capacity: number) => number} next
 */

/** A module that carries none, as Trunk builds it, is given back as it is. @param {WebAssembly.Module} outer @returns {Promise<WebAssembly.Module>} */
export async function unpack(outer) {
  const [packed] = WebAssembly.Module.customSections(outer, "packed");
  if (!packed) return outer;
  const { memory, reserve, open, next } = /** @type {Unpacker} */ ((await WebAssembly.instantiate(outer)).exports);
  const [input, piece] = [reserve(packed.byteLength), reserve(PIECE_BYTES)];
  new Uint8Array(memory.buffer).set(new Uint8Array(packed), input);
  const reader = open(input, packed.byteLength);
  const pieces = new ReadableStream({
    async pull(stream) {
      await nextTask();
      const size = next(reader, piece, PIECE_BYTES);
      if (size < 0) throw new Error("the file is damaged");
      if (size === 0) stream.close();
      else stream.enqueue(new Uint8Array(memory.buffer.slice(piece, piece + size)));
    },
  });
  return WebAssembly.compileStreaming(new Response(pieces, { headers: { "content-type": "application/wasm" } }));
}

/** Unlike a timer, a message is not slowed down in a background tab. @returns {Promise<void>} */
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}
