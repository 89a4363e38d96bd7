/** The bytes that a buffer or a view of one covers, without copying them. */
export function bytesOf(source: unknown, caller: string): Uint8Array {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
  if (source instanceof ArrayBuffer) return new Uint8Array(source)
  throw new TypeError(`${caller} takes an ArrayBuffer, a typed array or a DataView`)
}
