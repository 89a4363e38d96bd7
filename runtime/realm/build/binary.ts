/** As much of WebAssembly's binary format as patch.ts needs. */

export type Bytes = ArrayLike<number> & Iterable<number>

export const SECTION = {
  type: 1,
  import: 2,
  function: 3,
  table: 4,
  global: 6,
  export: 7,
  start: 8,
  element: 9,
  code: 10,
}
export const KIND = { function: 0, memory: 2 }
export const TYPE = { i32: 0x7f, i64: 0x7e, funcref: 0x70, function: 0x60, none: 0x40 }

export const OPCODE = {
  block: 0x02,
  loop: 0x03,
  if: 0x04,
  end: 0x0b,
  br: 0x0c,
  brIf: 0x0d,
  brTable: 0x0e,
  return: 0x0f,
  call: 0x10,
  callIndirect: 0x11,
  localGet: 0x20,
  localTee: 0x22,
  globalGet: 0x23,
  globalSet: 0x24,
  firstLoad: 0x28,
  load16: 0x2f,
  lastStore: 0x3e,
  i32Const: 0x41,
  i64Const: 0x42,
  f32Const: 0x43,
  f64Const: 0x44,
  eqz: 0x45,
  lessThan: 0x48,
  atLeast: 0x4e,
  subtract: 0x6b,
  and: 0x71,
  shiftRight: 0x76,
  /** The first byte of the instructions below, which `Reader.instruction` gives as one number. */
  prefix: 0xfc,
  memoryCopy: 0xfc0a,
  memoryFill: 0xfc0b,
}

/** A number from zero up. The form is valid where the format expects a signed number too. */
export function varint(value: number): number[] {
  return value < 0x40 ? [value] : [(value & 0x7f) | 0x80, ...varint(value >>> 7)]
}

export const join = (parts: Bytes[]): Buffer =>
  Buffer.concat(parts.map((part) => (part instanceof Uint8Array ? part : Uint8Array.from(part))))
export const sized = (bytes: Bytes): Buffer => join([varint(bytes.length), bytes])
export const vector = (items: Bytes[]): Buffer => join([varint(items.length), ...items])

export class Reader {
  readonly bytes: Buffer
  at = 0

  constructor(bytes: Buffer) {
    this.bytes = bytes
  }

  get isAtEnd(): boolean {
    return this.at >= this.bytes.length
  }

  take(length = this.bytes.length - this.at): Buffer {
    return this.bytes.subarray(this.at, (this.at += length))
  }

  byte(): number {
    return this.bytes[this.at++]!
  }

  /** Passes a number of any size, and returns it if it is unsigned and has at most 31 bits. */
  varint(): number {
    let value = 0
    for (let shift = 0, byte = 0x80; byte & 0x80; shift += 7) value |= ((byte = this.byte()) & 0x7f) << shift
    return value
  }

  sized(): Buffer {
    return this.take(this.varint())
  }

  vector<Item>(read: (index: number) => Item): Item[] {
    return Array.from({ length: this.varint() }, (_, index) => read(index))
  }

  /** Passes one instruction and returns its opcode. It knows those of the pinned binary. */
  instruction(): number {
    const first = this.byte()
    const opcode = first === OPCODE.prefix ? (first << 8) | this.varint() : first
    if (opcode === OPCODE.f32Const) this.at += 4
    else if (opcode === OPCODE.f64Const) this.at += 8
    else
      for (let left = opcode === OPCODE.brTable ? this.varint() + 1 : numbersAfter(opcode); left > 0; left--)
        this.varint()
    return opcode
  }
}

const WITH_ONE_NUMBER = [OPCODE.block, OPCODE.loop, OPCODE.if, OPCODE.br, OPCODE.brIf, OPCODE.call, OPCODE.memoryFill]

function numbersAfter(opcode: number): number {
  if (opcode >= OPCODE.firstLoad && opcode <= OPCODE.lastStore) return 2
  if (opcode >= OPCODE.localGet && opcode <= OPCODE.i64Const) return 1
  if (opcode === OPCODE.callIndirect || opcode === OPCODE.memoryCopy) return 2
  return Number(WITH_ONE_NUMBER.includes(opcode))
}

const HEADER_BYTES = 8

/** Replaces the sections that have an editor, in the order of the binary. */
export function editSections(binary: Buffer, editors: Record<number, (section: Reader) => Bytes>): Buffer {
  const reader = new Reader(binary)
  const parts: Bytes[] = [reader.take(HEADER_BYTES)]
  while (!reader.isAtEnd) {
    const id = reader.byte()
    const section = reader.sized()
    parts.push([id], sized(editors[id]?.(new Reader(section)) ?? section))
  }
  return join(parts)
}

/** A section that is a vector, with more items at its end. */
export function appended(section: Reader, items: Bytes[]): Buffer {
  return join([varint(section.varint() + items.length), section.take(), ...items])
}
