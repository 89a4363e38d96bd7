import { createHash } from 'node:crypto'
import { BINARY_SHA256, COUNTS, GIANTS, INITIAL_PAGES, LRE_EXEC, REJECTION_TRACKER } from '../pinned.js'
import { FLAG } from '../regex/bytecode.js'
import type { EngineHooks } from '../wasm.js'
import {
  appended,
  type Bytes,
  editSections,
  join,
  KIND,
  OPCODE,
  Reader,
  SECTION,
  sized,
  TYPE,
  varint,
  vector,
} from './binary.js'

/** Turns of loops between two calls of the hook `meter`: a few tenths of a millisecond. */
const TURNS_PER_LOOK = 50_000
/** Copying or filling 2 ** this many bytes counts as one turn. */
const BYTES_PER_TURN_LOG2 = 4
/** QuickJS searches a shorter text in about the time that it takes to ask the hook `firstCandidate`. */
const SHORTEST_FILTERED_TEXT = 64

const { i32, i64 } = TYPE
const signature = (parameters: number[], results: number[]): Buffer =>
  join([[TYPE.function], sized(parameters), sized(results)])

/** The imports that we add, after the binary's own. */
const HOOKS: Record<keyof EngineHooks, Bytes> = {
  meter: signature([], []),
  firstCandidate: signature([i32, i32, i32, i32, i32], [i32]),
  trackRejection: signature([i32, i64, i64, i32, i32], []),
}
const HOOK_NAMES = Object.keys(HOOKS)

const hook = (name: keyof EngineHooks): number => COUNTS.importedFunctions + HOOK_NAMES.indexOf(name)
/** Imports are numbered first, so ours move each of the binary's own functions up. */
const moved = (index: number): number => (index < COUNTS.importedFunctions ? index : index + HOOK_NAMES.length)

const call = (index: number): number[] => [OPCODE.call, ...varint(index)]
const constant = (value: number): number[] => [OPCODE.i32Const, ...varint(value)]
const local = (index: number): number[] => [OPCODE.localGet, index]
const when = (condition: number[][], ...body: number[][]): number[] =>
  [...condition, OPCODE.if, TYPE.none, ...body, OPCODE.end].flat()

/** The global that we add holds the turns left until the next look. */
const [GET_TURNS, SET_TURNS] = [
  [OPCODE.globalGet, COUNTS.globals],
  [OPCODE.globalSet, COUNTS.globals],
]
const [LOOK, SPEND_ON_BYTES] = [moved(COUNTS.functions), moved(COUNTS.functions + 1)]

const spend = (...turns: number[][]): number[] =>
  [
    GET_TURNS,
    ...turns,
    OPCODE.subtract,
    SET_TURNS,
    when([GET_TURNS, constant(0), [OPCODE.lessThan]], call(LOOK)),
  ].flat()

/** The functions that we add: `LOOK`, and `SPEND_ON_BYTES`, which returns the length that it is given. */
const FUNCTIONS = [
  { type: signature([], []), code: [constant(TURNS_PER_LOOK), SET_TURNS, call(hook('meter'))] },
  {
    type: signature([i32], [i32]),
    code: [spend(local(0), constant(BYTES_PER_TURN_LOG2), [OPCODE.shiftRight]), local(0)],
  },
]

/** The first lines of `lre_exec(captures, bytecode, text, start, length, isWide, context)`, which returns 0 for no match. */
function askFilter(): number[] {
  const [bytecode, text, start, length, isWide] = [1, 2, 3, 4, 5]
  const isLong = [local(length), local(start), [OPCODE.subtract], constant(SHORTEST_FILTERED_TEXT), [OPCODE.atLeast]]
  const isSearch = [local(bytecode), [OPCODE.load16, 0, 0], constant(FLAG.sticky), [OPCODE.and, OPCODE.eqz]]
  return when(
    [...isLong, ...isSearch, [OPCODE.and]],
    ...[bytecode, text, start, length, isWide].map(local),
    call(hook('firstCandidate')),
    when([[OPCODE.localTee, start], constant(0), [OPCODE.lessThan]], constant(0), [OPCODE.return]),
  )
}

/**
 * Every loop is metered, the interpreter's too. Its own polls count jumps and calls, and between two of those a guest
 * can put a megabyte of code.
 */
function patchFunction(body: Buffer, index: number): Buffer {
  const reader = new Reader(body)
  reader.vector(() => [reader.varint(), reader.byte()])
  const patched = [...body.subarray(0, reader.at), ...(index === LRE_EXEC ? askFilter() : [])]
  const turn = spend(constant(1))
  while (!reader.isAtEnd) {
    const start = reader.at
    const opcode = reader.instruction()
    if (opcode === OPCODE.memoryCopy || opcode === OPCODE.memoryFill) patched.push(...call(SPEND_ON_BYTES))
    if (opcode === OPCODE.call) patched.push(...call(moved(new Reader(body.subarray(start + 1)).varint())))
    else for (let at = start; at < reader.at; at++) patched.push(body[at]!)
    if (opcode === OPCODE.loop) patched.push(...turn)
  }
  return sized(patched)
}

function patchImports(section: Reader): Buffer {
  const own = section.vector(() => {
    const names = [sized(section.sized()), sized(section.sized())]
    const kind = section.byte()
    if (kind === KIND.function) return join([...names, [kind], varint(section.varint())])
    const [hasMaximum, , maximum] = [section.byte(), section.varint(), section.varint()]
    return join([...names, [KIND.memory, hasMaximum], varint(INITIAL_PAGES), varint(maximum)])
  })
  const added = HOOK_NAMES.map((name, at) =>
    join([sized(Buffer.from('hooks')), sized(Buffer.from(name)), [KIND.function], varint(COUNTS.types + at)]),
  )
  return vector([...own, ...added])
}

/** Adds those of ../tiering.ts. */
function patchExports(section: Reader): Buffer {
  const exported = (name: Bytes, kind: number, index: number): Buffer =>
    join([sized(name), [kind], varint(moved(index))])
  const own = section.vector(() => exported(section.sized(), section.byte(), section.varint()))
  const added = Object.entries(GIANTS).map(([name, index]) => exported(Buffer.from(name), KIND.function, index))
  return vector([...own, ...added])
}

/** The one segment, which fills the table from pointer 1 to its end. */
function patchPointers(section: Reader): Buffer {
  const head = section.take([1, 0, OPCODE.i32Const, 1, OPCODE.end].length)
  const functions = section.vector(() => moved(section.varint()))
  return join([head, vector([...functions, hook('trackRejection')].map(varint))])
}

/** Gives QuickJS's binary a smaller initial memory and the calls of `EngineHooks`. */
export function patchBinary(binary: Buffer): Buffer {
  const digest = createHash('sha256').update(binary).digest('hex')
  if (digest !== BINARY_SHA256) {
    throw new Error(`QuickJS's binary has the SHA-256 ${digest}, and runtime/realm/pinned.ts describes another.`)
  }
  const bodies = FUNCTIONS.map(({ code }) => sized([0, ...code.flat(), OPCODE.end]))
  return editSections(binary, {
    [SECTION.type]: (section) => appended(section, [...Object.values(HOOKS), ...FUNCTIONS.map(({ type }) => type)]),
    [SECTION.import]: patchImports,
    [SECTION.function]: (section) =>
      appended(
        section,
        FUNCTIONS.map((_, at) => varint(COUNTS.types + HOOK_NAMES.length + at)),
      ),
    [SECTION.table]: () => vector([[TYPE.funcref, 0, ...varint(REJECTION_TRACKER + 1)]]),
    [SECTION.global]: (section) => appended(section, [[i32, 1, ...constant(TURNS_PER_LOOK), OPCODE.end]]),
    [SECTION.export]: patchExports,
    [SECTION.start]: (section) => varint(moved(section.varint())),
    [SECTION.element]: patchPointers,
    [SECTION.code]: (section) =>
      vector([...section.vector((at) => patchFunction(section.sized(), COUNTS.importedFunctions + at)), ...bodies]),
  })
}
