import type { Acts, View } from '../../runtime/contract/ui/drawing.js'
import type { Drawing } from '../session/drawing.js'

type Outcome<Act extends keyof Acts> = ReturnType<Drawing[Act]>

/** A drawing as its session keeps it. */
export interface RemoteMount {
  view: View
  act(act: keyof Acts, argument: object): Promise<unknown>
  unmount(): Promise<void>
}

/** A site that is mounted on a server. Its members are those of the library's `Drawing`. */
export class RemoteDrawing implements Pick<Drawing, keyof Drawing> {
  readonly #mount: RemoteMount

  /** @internal */
  constructor(mount: RemoteMount) {
    this.#mount = mount
  }

  get tree(): View['tree'] {
    return this.#mount.view.tree
  }

  get engineProps(): View['engineProps'] {
    return this.#mount.view.engineProps
  }

  get clients(): View['clients'] {
    return this.#mount.view.clients
  }

  press(target: Acts['press']): Outcome<'press'> {
    return this.#act('press', target)
  }

  input(target: Acts['input']): Outcome<'input'> {
    return this.#act('input', target)
  }

  select(target: Acts['select']): Outcome<'select'> {
    return this.#act('select', target)
  }

  redraw(change: Acts['redraw'] = {}): Promise<void> {
    return this.#act('redraw', change)
  }

  key(event: Acts['key']): Promise<void> {
    return this.#act('key', event)
  }

  pointer(event: Acts['pointer']): Promise<void> {
    return this.#act('pointer', event)
  }

  resize(region: Acts['resize']): Promise<void> {
    return this.#act('resize', region)
  }

  setWindow(change: Acts['setWindow']): Promise<void> {
    return this.#act('setWindow', change)
  }

  unmount(): Promise<void> {
    return this.#mount.unmount()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.unmount()
  }

  async #act<Result>(act: keyof Acts, argument: object): Promise<Result> {
    return ((await this.#mount.act(act, argument)) ?? undefined) as Result
  }
}
