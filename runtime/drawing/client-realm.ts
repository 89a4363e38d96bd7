import type { Frame } from '../chain/frame.js'
import { Refusal } from '../contract/rows/row.js'
import { Modules } from '../engine/modules.js'
import type { LoadedMod } from '../engine/plugin.js'
import { Sandbox, type SandboxOwner } from '../engine/sandbox.js'
import type { LossCause } from '../wire/session-messages.js'
import type { Incoming } from '../wire/peer.js'

/** Where all the Clients of one plugin run. It has the plugin's modules and a console, and nothing else of a mod. */
export class ClientRealm implements SandboxOwner {
  readonly name: string
  readonly slot: number
  readonly plugin: LoadedMod
  /** Called with the reason if the realm is discarded. */
  readonly residents = new Set<(reason: string) => void>()
  isLost = false
  readonly #sandbox: Promise<Sandbox>

  constructor(plugin: LoadedMod) {
    const { engine, source } = plugin
    this.name = plugin.name
    this.slot = plugin.slot
    this.plugin = plugin
    this.#sandbox = Sandbox.create(
      engine.setting,
      new Modules(source.graph, engine.profile.source.packages),
      this,
    ).then((sandbox) => {
      sandbox.tell('extend', { script: 'client', ...plugin.identity })
      return sandbox
    })
  }

  /** Whether its plugin has been unloaded, or loaded afresh. */
  get isRetired(): boolean {
    return !this.plugin.engine.plugins.includes(this.plugin)
  }

  /** `newFrame` is called only once the realm is there, so that its start is nobody's time. */
  async ask<Result>(name: string, payload: unknown, newFrame: () => Frame): Promise<Result> {
    return (await this.#sandbox).ask<Result>(name, payload, newFrame())
  }

  tell(name: string, payload: unknown): void {
    this.#sandbox.then((sandbox) => sandbox.tell(name, payload)).catch(() => {})
  }

  close(): void {
    this.#sandbox.then((sandbox) => sandbox.close(new Error('its plugin is no longer loaded'))).catch(() => {})
  }

  serve(name: string, payload: never, request: Incoming): unknown {
    if (name !== 'console' && name !== 'uncaught') throw new Refusal(`there is no service "${name}"`)
    // The numbers of this realm's frames mean nothing in the plugin's own.
    return this.plugin.serve(name, { ...(payload as object), frame: 0 } as never, request)
  }

  query(name: string): never {
    throw new Refusal(`there is no query "${name}"`)
  }

  mayRunJobs(): boolean {
    return true
  }

  onStopped({ message }: Error): void {
    for (const resident of this.residents) resident(message)
  }

  onLost(_cause: LossCause, message: string): void {
    this.isLost = true
    for (const resident of this.residents) resident(message)
  }
}
