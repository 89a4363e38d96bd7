import type { Drawing } from '../session/drawing.js'
import type { ModSession } from '../session/mod-session.js'
import type { Release } from './admission.js'
import type { ClientConnection } from './connection.js'
import type { Overseer } from './overseer.js'
import { refusal } from '../rpc/errors.js'
import type { Params } from '../rpc/protocol.js'

interface Entry {
  /** A promise, so that a client may act right behind `drawing.mount`. */
  mounting: Promise<Drawing>
  release: Release
  /** For the props of the latest redraw, which the drawing keeps. */
  releaseProps?: Release
}

/** The mounted drawings of one session, by the client's names for them. */
export class ServedDrawings {
  readonly #connection: ClientConnection
  readonly #overseer: Overseer
  readonly #entries = new Map<string, Entry>()

  constructor(connection: ClientConnection, overseer: Overseer) {
    this.#overseer = overseer
    this.#connection = connection
  }

  /** The first view is a notification like the rest, so the last one that a client has read is always the newest. */
  async mount(session: ModSession, { site, ...names }: Params<'drawing.mount'>, size: number): Promise<void> {
    const name = names.drawing
    if (this.#entries.has(name)) throw refusal('ALREADY_MOUNTED', `This session already has a drawing "${name}".`)
    const onChange = ({ tree, engineProps, clients }: Drawing): void =>
      this.#connection.tell('view', { ...names, tree, engineProps, clients })
    const release = this.#connection.hold({ bytes: size, drawings: 1 })
    const entry = { release, mounting: this.#overseer.beforeMount().then(() => session.mount(site, { onChange })) }
    this.#entries.set(name, entry)
    try {
      onChange(await entry.mounting)
    } catch (error) {
      this.#forget(name, entry)
      throw error
    }
  }

  async act({ drawing: name, act, argument = {} }: Params<'drawing.act'>, size: number): Promise<object | void> {
    const entry = this.#entry(name)
    if (act === 'redraw' && 'props' in argument) {
      const release = this.#connection.hold({ bytes: size })
      entry.releaseProps?.()
      entry.releaseProps = release
    }
    // The library checks the argument against the act.
    const drawing: Record<typeof act, { act(argument: object): Promise<object | void> }['act']> = await entry.mounting
    return drawing[act](argument)
  }

  async unmount(name: string): Promise<void> {
    const entry = this.#entries.get(name)
    if (!entry) return
    await (await entry.mounting).unmount()
    this.#forget(name, entry)
  }

  /** For a session that is over, and has ended its drawings itself. */
  forgetAll(): void {
    for (const [name, entry] of this.#entries) this.#forget(name, entry)
  }

  #entry(name: string): Entry {
    const entry = this.#entries.get(name)
    if (!entry) throw refusal('DRAWING_UNMOUNTED', `This session has no drawing "${name}".`)
    return entry
  }

  #forget(name: string, entry: Entry): void {
    if (this.#entries.get(name) === entry) this.#entries.delete(name)
    entry.release()
    entry.releaseProps?.()
  }
}
