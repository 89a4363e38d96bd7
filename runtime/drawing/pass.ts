import type { RaisedEvent } from '../chain/link.js'
import type { AnswerContext, EventRow } from '../contract/rows/row.js'
import { eventRow } from '../contract/table.js'
import { walk } from '../contract/ui/find.js'
import { TreeRefusal } from '../contract/ui/render-row.js'
import type { RenderInput, UiElement, UiProps } from '../contract/ui/tree.js'
import type { LoadedMod } from '../engine/loaded-mod.js'

/** Each pass has a row of its own, by which its dispatches are known. */
const passes = new WeakMap<EventRow, Pass>()

/** The pass whose hooks led to `dispatch`, if any did. */
export function passBehind(dispatch: RaisedEvent | undefined): Pass | undefined {
  return dispatch && (passes.get(dispatch.row) ?? passBehind(dispatch.cause?.dispatch))
}

const chainOf = ({ component, plugin }: RenderInput): string => JSON.stringify([component, plugin])

/** One drawing of one site, through however many chains: what it read, and the callbacks that realms hold for it. */
export class Pass {
  readonly site: RenderInput
  readonly row: EventRow
  /** The keys of `$.state` that its hooks read. */
  readonly reads = new Set<string>()
  /** What its hooks raised through `$.ui.render`. */
  readonly pluginSites: RenderInput[] = []
  /** Whether it read a value that had already been overwritten. */
  isOutdated = false
  /** Why a chain ended in the host's own drawing although a hook had returned a tree. */
  refusal: string | undefined
  /** The tree that a hook returned last, which is known to be valid. */
  lastAnswer: UiElement | undefined
  timeInModsMs = 0
  readonly #engineProps = new Map<number, UiProps>()
  readonly #refusals = new Map<string, string>()
  /** By plugin: the trees that `$.ui.render` gave it, whose stamps it may pass on. */
  readonly #embeddable = new Map<string, UiElement[]>()
  readonly #leases = new Map<LoadedMod, Set<number>>()
  #lastRef = 0
  #holders = 1

  constructor(site: RenderInput) {
    this.site = site
    this.row = {
      ...eventRow('ui.render')!,
      settle: (answer, context) => this.#settle(answer, context as AnswerContext<RenderInput, UiElement>),
    }
    passes.set(this.row, this)
  }

  /** The core's answer. */
  engineNode(props: UiProps): UiElement {
    this.#engineProps.set(++this.#lastRef, props)
    return { type: 'engine', ref: this.#lastRef }
  }

  propsOf(ref: number): UiProps {
    return this.#engineProps.get(ref) ?? this.site.props
  }

  /** Notes how the chain for `input` ended. */
  conclude(input: RenderInput, tree: UiElement): void {
    if (tree.type === 'engine') this.refusal ??= this.#refusals.get(chainOf(input))
  }

  allowEmbedding(plugin: string, tree: UiElement): void {
    if (!this.#embeddable.has(plugin)) this.#embeddable.set(plugin, [])
    this.#embeddable.get(plugin)!.push(tree)
  }

  /** Returns false if the pass is over, and can keep nothing. */
  addLease(plugin: LoadedMod, lease: number): boolean {
    if (this.#holders > 0) this.#leases.set(plugin, (this.#leases.get(plugin) ?? new Set<number>()).add(lease))
    return this.#holders > 0
  }

  /** The realm that holds the callbacks of the plugin `name`, and the numbers under which it does. */
  leasesOf(name: string): { plugin: LoadedMod; among: number[] } | undefined {
    const plugin = [...this.#leases.keys()].find((holder) => holder.name === name)
    return plugin && { plugin, among: [...this.#leases.get(plugin)!] }
  }

  /** Keeps the callbacks until one more `release`, for a press that a redraw may overtake. */
  hold(): void {
    this.#holders += 1
  }

  release(): void {
    if (--this.#holders > 0) return
    for (const [plugin, leases] of this.#leases) plugin.tell('ui.release', [...leases])
    this.#leases.clear()
    this.#embeddable.clear()
  }

  #settle(answer: unknown, context: AnswerContext<RenderInput, UiElement>): UiElement {
    const { input, plugin } = context
    const below = [...context.below, ...(this.#embeddable.get(plugin) ?? [])]
    try {
      const tree = eventRow('ui.render')!.settle!(answer, { ...context, below }) as UiElement
      // A number that `next` never gave stands for the props that the hook received.
      walk(
        tree,
        ({ ref }) => ref !== undefined && !this.#engineProps.has(ref) && this.#engineProps.set(ref, input.props),
      )
      return (this.lastAnswer = tree)
    } catch (error) {
      if (error instanceof TreeRefusal) {
        this.#refusals.set(chainOf(input), `${plugin}: ${error.message}`)
      }
      throw error
    }
  }
}
