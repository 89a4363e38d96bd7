import { messageOf } from '../../runtime/base/errors.js'
import { Semaphore } from '../../runtime/base/semaphore.js'
import type { Conversation } from '../conversation/conversation.js'
import { discoverPlugins, type DiscoveryInput, type Plugin } from '../plugins/discover.js'
import type { Terminal } from '../terminal/terminal.js'
import { Saves } from './saves.js'

export interface LiveModsSetup<Setup> {
  dirs: readonly string[]
  out: Terminal
  /** Called for each load, since a manifest says how the options of the command line are read. */
  readSetup(): Setup
  open(setup: Setup): Promise<Conversation>
  /** A load has ended, well or badly. */
  onLoaded(): Promise<void>
}

/** A conversation whose mods follow their files. A load that fails is shown, and leaves what there was. */
export class LiveMods<Setup extends DiscoveryInput> {
  /** Absent until a load has succeeded. */
  conversation: Conversation | undefined
  /** Whether the files, as they are now, have failed to load. */
  isBroken = false
  readonly #setup: LiveModsSetup<Setup>
  readonly #saves: Saves
  readonly #loads = new Semaphore(1)
  readonly #secrets = new Set<string>()
  #plugins: readonly Plugin[] = []
  /** What the open session can take no change of. */
  #fixed: string | undefined
  #isClosed = false

  constructor(setup: LiveModsSetup<Setup>) {
    this.#setup = setup
    this.#saves = new Saves(setup.dirs, {
      otherFiles: () => this.#plugins.flatMap(({ hooksFile }) => hooksFile ?? []),
      onSave: () => void this.load(),
      onError: (error) => setup.out.line(['yellow', 'warning'], `: Saves are not seen for now: ${messageOf(error)}`),
    })
  }

  /** Of the outermost mod, which comes before those that it depends on. */
  get firstName(): string {
    return this.#plugins.find(({ entry }) => entry !== undefined)?.name ?? ''
  }

  /** Resolves once every save so far has been loaded or refused. */
  async current(): Promise<void> {
    await this.#saves.settled
    await this.#loads.run(async () => {})
  }

  /** The next load opens a new session. */
  giveUpSession(): void {
    this.#fixed = undefined
  }

  load(): Promise<void> {
    const { out, onLoaded } = this.#setup
    return this.#loads.run(async () => {
      if (this.#isClosed) return
      try {
        await this.#load()
        this.isBroken = false
      } catch (error) {
        if (this.#isClosed) return
        this.isBroken = true
        out.error(error)
        out.line(['dim', this.conversation ? 'The version before goes on. Save to try again.' : 'Save to try again.'])
      }
      await onLoaded()
    })
  }

  async close(): Promise<void> {
    this.#isClosed = true
    this.#saves.close()
    await this.conversation?.close('prompt_input_exit')
  }

  async #load(): Promise<void> {
    const { out, readSetup, open } = this.#setup
    const setup = readSetup()
    const { plugins } = discoverPlugins(setup)
    this.#plugins = plugins
    for (const secret of plugins.flatMap(({ secrets }) => secrets)) this.#secrets.add(secret)
    out.hide([...this.#secrets])
    const names = plugins.map(({ name }) => name).join(', ') || 'no plugin'
    const fixed = fixedPartOf(setup, plugins)
    const held = this.conversation
    if (held && fixed === this.#fixed) {
      for (const { name, entry } of plugins) if (entry !== undefined) await held.session.reload(name)
      // The conversation keeps what the old code made of the system prompt and the tools.
      held.parts.setups.reset()
      return out.line(['green', 'reloaded '], names)
    }
    this.conversation = undefined
    await held?.close()
    this.conversation = await open(setup)
    this.#fixed = fixed
    out.line(['green', 'loaded '], names, ['dim', held ? ' in a new session, so $.state is empty' : ''])
  }
}

/** A reload replaces a module and its options. It changes neither the set of mods nor their classic hooks. */
function fixedPartOf({ plugins: specs, settings }: DiscoveryInput, plugins: readonly Plugin[]): string {
  const parts = plugins.map(({ name, root, entry, trustHooks, hooks, hookOptions }) => [
    [name, root, entry !== undefined],
    trustHooks && hooks && [hooks, hookOptions],
  ])
  return JSON.stringify([specs, settings, parts])
}
