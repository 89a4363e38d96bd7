import * as z from 'zod'
import type { Emit } from '../base/ops.js'
import { Frame } from '../chain/frame.js'
import type { RootCall } from '../chain/root-call.js'
import { missedField } from '../contract/matcher.js'
import { type EventRow, Refusal } from '../contract/rows/row.js'
import { eventRow } from '../contract/table.js'
import { isPluginSite } from '../contract/ui/sites.js'
import { ELEMENT_NAMES } from '../contract/ui/surfaces.js'
import type { Place } from '../contract/ui/tree.js'
import type { Engine } from '../engine/engine.js'
import type { LoadedMod } from '../engine/loaded-mod.js'
import type { Construction, NumberedCall, TableData } from '../wire/drawing-messages.js'

const BUILT_IN: TableData = Object.fromEntries(ELEMENT_NAMES.map((name) => [name, name]))

interface Resolution {
  place: Place
  /** It holds for as long as these are the session's plugins. */
  plugins: readonly LoadedMod[]
  done: Promise<unknown>
}

/** The tables of constructors that `ui.resolve` hooks make for other plugins. A session without such hooks has none. */
export class Tables {
  readonly #engine: Engine
  readonly #newRoot: () => RootCall
  readonly #resolutions = new Map<string, Resolution>()
  #row: EventRow | undefined

  constructor(engine: Engine, newRoot: () => RootCall) {
    this.#engine = engine
    this.#newRoot = newRoot
  }

  construct(construction: Construction): unknown {
    return this.#makerOf(construction).sandbox!.askNow('construct', construction)
  }

  /** Runs a callback that another plugin's constructor added to an element. */
  relay(call: Construction & NumberedCall, emit: Emit | undefined): Promise<void> {
    const frame = new Frame(this.#engine.limits.hookMs)
    return this.#makerOf(call).ask('ui.relay', call, frame, (chunk) => frame.paused(async () => emit?.(chunk)))
  }

  /** Resolves once each plugin that may draw `place` has its table for it. */
  async prepare({ surface, component }: Place): Promise<void> {
    const { plugins, profile } = this.#engine
    const place = { surface, component: isPluginSite(component) ? 'Pane' : component }
    const key = JSON.stringify(place)
    let resolution = this.#resolutions.get(key)
    if (resolution?.plugins !== plugins) {
      const wrappers = plugins.filter((plugin) =>
        plugin
          .hooksOn('ui.resolve')
          .some(({ matcher }) => missedField(matcher, 'ui.resolve', place, plugin.name, profile) === undefined),
      )
      if (wrappers.length === 0 && !resolution) return
      const drawers = plugins.filter((plugin) => plugin.hooksOn('ui.render').length > 0)
      const done = Promise.all(drawers.map((plugin) => this.#resolve(plugin, place, wrappers)))
      this.#resolutions.set(key, (resolution = { place, plugins, done }))
      done.catch(() => this.#resolutions.delete(key))
    }
    await resolution.done
  }

  /** For a realm that outlives the engine. */
  close(): void {
    for (const { place, plugins } of this.#resolutions.values())
      for (const plugin of plugins) plugin.tell('ui.table', place)
  }

  async #resolve(plugin: LoadedMod, place: Place, wrappers: readonly LoadedMod[]): Promise<void> {
    const links = wrappers.filter((wrapper) => wrapper !== plugin)
    const options = { root: this.#newRoot(), links, row: (this.#row ??= tableRow()), core: (): TableData => BUILT_IN }
    const table = (await this.#engine.raiseAsRoot('ui.resolve', place, options)) as TableData
    const isBuiltIn = JSON.stringify(table) === JSON.stringify(BUILT_IN)
    plugin.tell('ui.table', isBuiltIn ? place : { ...place, table })
  }

  #makerOf({ plugin: name }: Construction): LoadedMod {
    const maker = this.#engine.plugins.find((plugin) => plugin.name === name && plugin.sandbox)
    if (!maker) throw new Refusal(`${name}, which made this constructor, is no longer loaded`)
    return maker
  }
}

function tableRow(): EventRow {
  const reference = z.union([z.string(), z.object({ plugin: z.string(), id: z.number() })], 'expected a function')
  return { ...eventRow('ui.resolve')!, result: z.record(z.string(), reference.nullable()).transform(withoutRemoved) }
}

function withoutRemoved(table: Record<string, unknown>): unknown {
  return Object.fromEntries(Object.entries(table).filter(([, reference]) => reference !== null))
}
