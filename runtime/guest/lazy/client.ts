import { CLIENT_ELEMENTS } from '../../contract/ui/surfaces.js'
import type { ClientFacts, ClientFrame, ClientInput } from '../../wire/drawing-messages.js'
import type { Internals } from '../internals.js'
import type { LiveElement } from '../ui/callbacks.js'

type Draw = (props: unknown, surface: object) => unknown
type Listener = (event: unknown) => unknown

interface Timer {
  everyMs: number
  dueMs: number
  callback(): unknown
}

/** This many renders in a row that each set state, with no input between them, are a loop. */
const LOOPING_RENDERS = 3
/** Far past what the worker lets through, and far below what may leave a realm. */
const LONGEST_POST_CHARS = 1_000_000
const FACTS = ['columns', 'rows', 'beneath', 'isWindowFocused', 'isMotionReduced'] as const

/** One Client element while it is in a tree. */
class Running {
  readonly #draw: Draw
  readonly #elements: Internals['elements']
  readonly #surface: object
  readonly #timers = new Set<Timer>()
  readonly #listeners: { onKey?: Listener | undefined; onPointer?: Listener | undefined } = {}
  #facts!: ClientFacts
  #state: unknown
  #held = new Map<number, LiveElement>()
  #post: string | undefined
  #nowMs = 0
  #needsFrame = true
  #restlessRenders = 0

  constructor(draw: Draw, elements: Internals['elements'], surfaceName: string) {
    const table = elements.builtInElements(surfaceName)
    const surface = {
      elements: Object.freeze(Object.fromEntries(CLIENT_ELEMENTS.map((name) => [name, table[name]]))),
      setState: (state: unknown): void => {
        this.#state = state
        this.#needsFrame = true
      },
      every: (ms: unknown, callback: unknown) => this.#every(ms, callback),
      onKey: (listener: Listener) => this.#listen('onKey', listener),
      onPointer: (listener: Listener) => this.#listen('onPointer', listener),
      post: (data: unknown) => this.#keepPost(data),
    }
    Object.defineProperty(surface, 'state', { enumerable: true, get: () => this.#state })
    for (const name of FACTS) Object.defineProperty(surface, name, { enumerable: true, get: () => this.#facts[name] })
    this.#draw = draw
    this.#elements = elements
    this.#surface = Object.freeze(surface)
  }

  hear(input: ClientInput): unknown {
    if (input.kind === 'advance') return this.#advance(input.ms, input.catchesUp)
    this.#restlessRenders = 0
    if (input.kind === 'post') return this.#keepPost(input.value)
    if (input.kind !== 'callback') return this.#listeners[input.kind]?.(input.value)
    // The module may have drawn again since the element was pressed.
    const isAlike = ({ type, props }: LiveElement): boolean => type === input.type && props?.key === input.key
    const callback = (this.#held.get(input.handle) ?? [...this.#held.values()].find(isAlike))?.[input.name]
    return callback?.(...input.args)
  }

  /** `facts` is given when they have changed. */
  frame(facts: ClientFacts | undefined): ClientFrame {
    if (facts) {
      this.#facts = facts
      this.#restlessRenders = 0
    }
    const drawn = facts || this.#needsFrame ? { drawn: { tree: this.#render() } } : {}
    const post = this.#post
    this.#post = undefined
    return {
      ...drawn,
      post,
      needsFrame: this.#needsFrame,
      nextTickMs: (this.#nextTimer()?.dueMs ?? Infinity) - this.#nowMs,
    }
  }

  #render(): unknown {
    this.#needsFrame = false
    const draw = this.#draw
    const tree = draw(this.#facts.props, this.#surface)
    this.#restlessRenders = this.#needsFrame ? this.#restlessRenders + 1 : 0
    if (this.#restlessRenders >= LOOPING_RENDERS) {
      throw new Error(`it called setState in ${LOOPING_RENDERS} renders in a row, which is a loop`)
    }
    if (tree instanceof Promise) throw new TypeError('it returned a promise; a Client draws synchronously')
    return this.#elements.detach(tree, (this.#held = new Map()))
  }

  #every(everyMs: unknown, callback: unknown): () => void {
    if (typeof everyMs !== 'number' || !(everyMs >= 0) || typeof callback !== 'function') {
      throw new TypeError('surface.every takes a time in milliseconds and a function')
    }
    const period = Math.max(everyMs, 1)
    const timer: Timer = { everyMs: period, dueMs: this.#nowMs + period, callback: callback as Timer['callback'] }
    this.#timers.add(timer)
    return () => void this.#timers.delete(timer)
  }

  #nextTimer(): Timer | undefined {
    let next: Timer | undefined
    for (const timer of this.#timers) if (!next || timer.dueMs < next.dueMs) next = timer
    return next
  }

  #advance(ms: number, catchesUp: boolean): void {
    const endMs = this.#nowMs + ms
    for (let timer = this.#nextTimer(); timer && timer.dueMs <= endMs; timer = this.#nextTimer()) {
      const { callback, everyMs, dueMs } = timer
      this.#nowMs = catchesUp ? dueMs : endMs
      timer.dueMs += everyMs * (1 + Math.floor((this.#nowMs - dueMs) / everyMs))
      this.#restlessRenders = 0
      callback()
    }
    this.#nowMs = endMs
  }

  #listen(kind: 'onKey' | 'onPointer', listener: Listener): () => void {
    if (typeof listener !== 'function') throw new TypeError(`surface.${kind} takes a function`)
    this.#listeners[kind] = listener
    return () => {
      if (this.#listeners[kind] === listener) this.#listeners[kind] = undefined
    }
  }

  #keepPost(data: unknown): void {
    const text = JSON.stringify(data) as string | undefined
    if (text !== undefined && text.length <= LONGEST_POST_CHARS) this.#post = text
  }
}

function drawOf(exported: Record<string, unknown>): Draw {
  const named = Object.keys(exported).filter((name) => /^[A-Z]/.test(name) && typeof exported[name] === 'function')
  const draw = exported.default ?? (named.length === 1 ? exported[named[0]!] : undefined)
  if (typeof draw === 'function') return draw as Draw
  throw new TypeError('it needs a default export that is a function, or just one such export in PascalCase')
}

/** Turns a realm into that of one plugin's Clients. */
export default function installClients({ offer, elements, importModule }: Internals): void {
  const running = new Map<number, Running>()
  // A Client's only clock is `surface.every`.
  Object.assign(globalThis, { setTimeout: undefined, setInterval: undefined })
  offer({
    'client.start': ({ id, module, surface }, task) =>
      task.settle(importModule(module), (exported) => {
        running.set(id, new Running(drawOf(exported as Record<string, unknown>), elements, surface))
      }),
    'client.input': ({ id, input }, task) => task.settle(running.get(id)!.hear(input), () => undefined),
    'client.frame': ({ id, facts }, task) => task.resolve(running.get(id)!.frame(facts)),
    'client.stop': (id) => running.delete(id),
  })
}
