import type { ChainRun } from '../chain/chain-run.js'
import { Frame } from '../chain/frame.js'
import type { RaisedEvent } from '../chain/link.js'
import { isPattern } from '../contract/patterns.js'
import { type AnswerContext, type EventRow, type Fields, type MethodRow, Refusal } from '../contract/rows/row.js'
import { eventRow, METHOD_NAMES, methodRow } from '../contract/table.js'
import type { ApiShape, MethodShape, NounTable } from '../wire/guest-messages.js'
import type { LoadedMod } from './loaded-mod.js'

const nounOf = (method: string): string => method.slice(0, method.indexOf('.'))

function shapeOf({ kind, prepare, aborted }: MethodRow): MethodShape {
  return { kind, prepare, answersAbort: aborted !== undefined }
}

/** The nouns that plugins added to `$` or withheld from it, as one fold of `engine.create` left them. */
export class Nouns {
  readonly #plugins: readonly LoadedMod[]
  readonly #methods = new Map<string, MethodShape & { provider: LoadedMod }>()
  readonly #removers = new Map<string, string>()

  constructor(plugins: readonly LoadedMod[] = []) {
    this.#plugins = plugins
  }

  get events(): string[] {
    return [...this.#methods.keys()]
  }

  /** The row of `engine.create`, with the rules on who may add and withhold what. */
  get foldRow(): EventRow {
    const settle: EventRow['settle'] = (answer, context) =>
      this.#step(answer as NounTable, context as AnswerContext<Fields, NounTable>)
    return { ...eventRow('engine.create')!, settle }
  }

  /** What the innermost step is handed. Only the methods that some plugin calls need their real shape. */
  coreTable(): NounTable {
    const called = new Set(this.#plugins.flatMap(({ source }) => source.graph.footprint.uses.calls))
    const table: NounTable = { plugin: { methods: {} } }
    for (const method of METHOD_NAMES) {
      const noun = (table[nounOf(method)] ??= { methods: {} })
      noun.methods[method.slice(method.indexOf('.') + 1)] = called.has(method)
        ? shapeOf(methodRow(method)!)
        : { kind: 'promise' }
    }
    return table
  }

  adopt(table: NounTable): void {
    for (const [noun, entry] of Object.entries(table)) {
      const provider = this.#plugins.find(({ name }) => name === entry.provider)
      if (!provider) continue
      for (const [method, { kind }] of Object.entries(entry.methods))
        this.#methods.set(`${noun}.${method}`, { kind, provider })
    }
  }

  /** `$` for one plugin: only what its source calls, since the static check lets it reach nothing else. */
  apiOf({ engine, source }: LoadedMod): ApiShape {
    const api: ApiShape = {}
    for (const method of engine.profile.methods ?? source.graph.footprint.uses.calls) {
      const [row, added] = [methodRow(method), this.#methods.get(method)]
      if (row) api[method] = shapeOf(row)
      else if (added) api[method] = { kind: added.kind, answersAbort: true }
      else if (this.removerOf(method) !== undefined) api[method] = { kind: 'promise' }
    }
    return api
  }

  removerOf(method: string): string | undefined {
    return this.#removers.size === 0 ? undefined : this.#removers.get(nounOf(method))
  }

  methodRow(method: string): MethodRow | undefined {
    const kind = this.#methods.get(method)?.kind
    return kind && { kind, pack }
  }

  isStream(event: string): boolean {
    return this.#methods.get(event)?.kind === 'stream'
  }

  /** The core of a noun's event is its method, in the realm that provides it. */
  async runMethod(input: Fields, chainRun: ChainRun, dispatch: RaisedEvent): Promise<unknown> {
    const { provider } = this.#methods.get(dispatch.event)!
    const [noun = '', method = ''] = dispatch.event.split('.')
    const frame = new Frame(dispatch.setting.limits.hookMs, dispatch)
    const abort = (reason: Error): void => frame.cancel.cancel(reason)
    const emit = (chunk: unknown): Promise<void> => {
      frame.budget.renew()
      return frame.paused(async () => chainRun.emit?.(chunk))
    }
    chainRun.cancel.listen(abort)
    try {
      const { value, hadFunctions } = await provider.ask('method', { noun, method, input }, frame, emit)
      if (hadFunctions) throw new Refusal(`$.${dispatch.event} result: not plain data, since it holds a function`)
      return { value }
    } finally {
      chainRun.cancel.unlisten(abort)
    }
  }

  #step(answer: NounTable, { below, plugin, tier }: AnswerContext<Fields, NounTable>): NounTable {
    const built = below.at(-1)
    if (!built) throw new Refusal('returned without calling next')
    const isManaged = tier !== 'user'
    const isGuard = this.#plugins.some(({ name, failClosed }) => name === plugin && failClosed)
    const withheld = Object.keys(built).filter((noun) => !Object.hasOwn(answer, noun))
    if (withheld.length > 0 && !isManaged)
      throw new Refusal(`withheld $.${withheld[0]}, which only a managed plugin may do`)

    const entries = Object.entries(answer).flatMap(([noun, entry]): [string, NounTable[string]][] => {
      const inner = Object.hasOwn(built, noun) ? built[noun] : undefined
      const rival = this.#plugins.find((other) => other.name === inner?.provider && other.tier === 'user')
      // A guard may decide by its own noun, so no ordinary plugin takes that name from it.
      const outranks = rival !== undefined && (isManaged || (isGuard && !rival.failClosed))
      if (inner && !(outranks && entry.provider === plugin)) return [[noun, inner]]
      if (this.#removers.has(noun)) return []
      const badName = Object.keys(entry.methods).find((method) => method === '*' || !isPattern(`${noun}.${method}`))
      if (badName !== undefined) throw new Refusal(`added $.${noun}.${badName}, which cannot be the name of an event`)
      // An engine event of the same name would let a noun raise what only the host may.
      const methods = Object.entries(entry.methods).filter(([method]) => !eventRow(`${noun}.${method}`))
      return [[noun, { provider: plugin, methods: Object.fromEntries(methods) }]]
    })
    for (const noun of withheld) this.#removers.set(noun, plugin)
    return Object.fromEntries(entries)
  }
}

function pack([input, ...more]: readonly unknown[]): Fields {
  const isSignal = (options: unknown): boolean =>
    options === undefined || (typeof options === 'object' && options !== null)
  if (more.length > 1 || !isSignal(more[0])) throw new Refusal('takes one input, and after it only { signal }')
  return (input ?? {}) as Fields
}
