import type { Acts, ClientView, View } from '../../runtime/contract/ui/drawing.js'
import type { RenderInput, Surface, UiElement, UiProps } from '../../runtime/contract/ui/tree.js'

/** The place that a host wants drawn. */
export interface MountSite {
  surface: Surface
  component: string
  props: UiProps
  /** Tells the instances of a component apart, such as a pane's id. It defaults to the component's name. */
  requestId?: string
  viewport?: RenderInput['viewport']
  /** The plugin that opened the pane, or that owns the site. Other plugins then hear it only by naming that one. */
  plugin?: string
}

export interface MountOptions {
  /** Called whenever there is something new to paint, from the moment that `mount` has resolved. */
  onChange?(drawing: Drawing): void
}

/** A drawing as its session keeps it. */
export interface Mounted {
  view: View
  /** It checks the argument. */
  act(act: keyof Acts, argument: object): Promise<unknown>
  unmount(): Promise<void>
}

/** A mounted site. Each method resolves once `tree` and `clients` show what it caused. */
export class Drawing implements View, AsyncDisposable {
  readonly #mounted: Mounted

  /** @internal */
  constructor(mounted: Mounted) {
    this.#mounted = mounted
  }

  get tree(): UiElement {
    return this.#mounted.view.tree
  }

  get engineProps(): View['engineProps'] {
    return this.#mounted.view.engineProps
  }

  get clients(): ClientView[] {
    return this.#mounted.view.clients
  }

  /** Presses a Button, or with `link` a link of a Markdown. Undefined for a link that cannot be pressed. */
  press(target: Acts['press']): Promise<{ element: string } | undefined> {
    return this.#act('press', target)
  }

  input(target: Acts['input']): Promise<{ element: string; value: string }> {
    return this.#act('input', target)
  }

  /** Undefined for a value that is none of the options. */
  select(target: Acts['select']): Promise<{ element: string; value: string } | undefined> {
    return this.#act('select', target)
  }

  /** The hooks run again if the props or the viewport's width have changed, or if nothing is given. */
  redraw(change: Acts['redraw'] = {}): Promise<void> {
    return this.#act('redraw', change)
  }

  /** Sends a key to a Client. */
  key(event: Acts['key']): Promise<void> {
    return this.#act('key', event)
  }

  pointer(event: Acts['pointer']): Promise<void> {
    return this.#act('pointer', event)
  }

  /** Tells a Client the size that the layout gave it, and what lies beneath it. */
  resize(region: Acts['resize']): Promise<void> {
    return this.#act('resize', region)
  }

  /** Tells all Clients of the drawing about the window. */
  setWindow(change: Acts['setWindow']): Promise<void> {
    return this.#act('setWindow', change)
  }

  /** Ends its Clients and releases its callbacks. A second call does nothing. */
  unmount(): Promise<void> {
    return this.#mounted.unmount()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.unmount()
  }

  async #act<Result>(act: keyof Acts, argument: object): Promise<Result> {
    return (await this.#mounted.act(act, argument)) as Result
  }
}
