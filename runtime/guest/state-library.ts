// No `await` here: in runtime code only `then` carries the frame of the calling hook.

import { deepFreeze } from './plain.js'

interface Reference {
  readonly plugin: string
  readonly key: string
  readonly id?: string
}
interface Atom {
  readonly ref: Reference
  readonly initial: unknown
  readonly shape?: string
}
interface Derived {
  readonly sources: readonly Source[]
  readonly compute: (...values: unknown[]) => unknown
}
type Source = Reference | Atom | Derived

interface Api {
  state: {
    get(ref: Reference): Promise<{ value: unknown; version: number }>
    set(ref: Reference, value: unknown, options: object): Promise<{ isSet: boolean }>
  }
}

/** A value and the versions of all that it was made from. */
interface Reading {
  value: unknown
  stamp: string
}

const MAX_UPDATE_TRIES = 64

const computed = new WeakMap<Derived, Reading>()

const isAtom = (source: Source): source is Atom => 'ref' in source
const isDerived = (source: Source): source is Derived => 'compute' in source
const refOf = (source: Atom | Reference): Reference => (isAtom(source) ? source.ref : source)

function unwrap(source: Atom | Reference, stored: unknown): unknown {
  if (!isAtom(source)) return stored
  if (source.shape === undefined) return stored === undefined ? source.initial : stored
  const tagged = stored as { shape?: unknown; value?: unknown } | null | undefined
  return tagged?.shape === source.shape && tagged.value !== undefined ? tagged.value : source.initial
}

function wrap(source: Atom | Reference, value: unknown): unknown {
  return isAtom(source) && source.shape !== undefined ? { shape: source.shape, value } : value
}

function take($: Api, source: Source): Promise<Reading> {
  if (!isDerived(source)) {
    return $.state.get(refOf(source)).then((got) => ({ value: unwrap(source, got.value), stamp: `${got.version}` }))
  }
  return Promise.all(source.sources.map((each) => take($, each))).then((readings) => {
    const stamp = readings.map((reading) => reading.stamp).join()
    const last = computed.get(source)
    if (last?.stamp === stamp) return last
    const reading = { value: source.compute(...readings.map(({ value }) => value)), stamp }
    computed.set(source, reading)
    return reading
  })
}

export function atom(ref: Reference, initial: unknown, options?: { shape?: string }): Atom {
  const shape = options?.shape === undefined ? {} : { shape: options.shape }
  return Object.freeze({ ref: Object.freeze({ ...ref }), initial: deepFreeze(initial), ...shape })
}

export function derive(sources: readonly Source[], compute: Derived['compute']): Derived {
  return Object.freeze({ sources: Object.freeze([...sources]), compute })
}

/** The member of a family that belongs to the drawing or request `e`. */
export function memberOf(family: Atom | Reference, e: { requestId?: string }): Atom | Reference {
  const ref = Object.freeze({ ...refOf(family), id: e.requestId })
  return isAtom(family) ? Object.freeze({ ...family, ref }) : ref
}

export function read($: Api, source: Source): Promise<unknown> {
  return new Promise<Reading>((resolve) => resolve(take($, source))).then(({ value }) => value)
}

export function update(
  $: Api,
  target: Atom | Reference,
  change: (value: unknown) => unknown,
  options?: { lasts?: string },
): Promise<unknown> {
  const lasts = options?.lasts === undefined ? {} : { lasts: options.lasts }
  function attempt(triesLeft: number): Promise<unknown> {
    const ref = refOf(target)
    if (triesLeft === 0) {
      throw new Error(`update: ${ref.key} was written by another on each of ${MAX_UPDATE_TRIES} tries; nothing changed`)
    }
    return $.state.get(ref).then(({ value: stored, version }) => {
      const value = change(unwrap(target, stored))
      return $.state
        .set(ref, wrap(target, value), { ifVersion: version, ...lasts })
        .then(({ isSet }) => (isSet ? value : attempt(triesLeft - 1)))
    })
  }
  return new Promise((resolve) => resolve(attempt(MAX_UPDATE_TRIES)))
}
