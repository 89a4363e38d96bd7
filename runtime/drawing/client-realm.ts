import type { Frame } from '../chain/frame.js'
import { Modules } from '../engine/modules.js'
import type { LoadedMod } from '../engine/loaded-mod.js'
import { Sandbox, type SandboxOwner } from '../engine/sandbox.js'
import type { WorkerToGuest } from '../wire/guest-messages.js'
import type { LossCause } from '../wire/session-messages.js'

/** Where all the Clients of one plugin run. It has the plugin's modules and a console, and nothing else of a mod. */
export class ClientRealm implements SandboxOwner {
  readonly name: string
  readonly slot: number
  readonly plugin: LoadedMod
  /** Called with the reason if the realm is discarded. */
  readonly residents = new Set<(reason: string) => void>()
  readonly services: SandboxOwner['services']
  isLost = false
  readonly #sandbox: Promise<Sandbox>

  constructor(plugin: LoadedMod) {
    const { engine, source } = plugin
    this.name = plugin.name
    this.slot = plugin.slot
    this.plugin = plugin
    this.services = {
      // The numbers of this realm's frames mean nothing in the plugin's own.
      console: ({ text }, request) => plugin.services.console?.({ text, frame: 0 }, request),
      uncaught: plugin.services.uncaught,
    }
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
  async ask<Name extends keyof WorkerToGuest>(
    name: Name,
    payload: WorkerToGuest[Name]['payload'],
    newFrame: () => Frame,
  ): Promise<WorkerToGuest[Name]['result']> {
    return (await this.#sandbox).ask(name, payload, newFrame())
  }

  tell<Name extends keyof WorkerToGuest>(name: Name, payload: WorkerToGuest[Name]['payload']): void {
    this.#sandbox.then((sandbox) => sandbox.tell(name, payload)).catch(() => {})
  }

  close(): void {
    this.#sandbox.then((sandbox) => sandbox.close(new Error('its plugin is no longer loaded'))).catch(() => {})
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
