// Preloaded into workers by hanging-worker.ts.
const { atob } = globalThis
globalThis.atob = (text) =>
  text === 'hang' ? Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0) : atob(text)
