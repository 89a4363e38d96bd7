import { ModError } from '../../runtime/base/errors.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { eventRow } from '../../runtime/contract/table.js'
import type { Incoming } from '../../runtime/wire/peer.js'
import type { CallContext, Core } from '../base/calls.js'
import { Access } from './access/access.js'
import { type Need, needsOf } from './access/needs.js'
import { demandShortNames } from './shared/long-names.js'
import { type Hold, Share } from './shared/share.js'
import { Overlays } from './shared/overlays.js'
import type { Call, EffectsSetup, Noun, World } from './shared/world.js'
import { dataFolderOf } from './store/folder.js'

export type { EffectsSetup } from './shared/world.js'

type Loader = () => Promise<{ open(world: World): Noun }>

/** The methods that have a real core. A noun's code is loaded at its first call, so that start-up pays for none. */
const NOUNS: [noun: string, methods: string, load: Loader][] = [
  ['fs', 'read write list exists stat ancestors remove rename copy', () => import('./files/files.js')],
  ['process', 'run spawn hookEnv open send read signal end close', () => import('./processes/processes.js')],
  ['http', 'fetch', () => import('./http.js')],
  ['env', 'get set', () => import('./env.js')],
  ['store', 'get set delete keys', () => import('./store/store.js')],
  ['clock', 'now sleep after every', () => import('./clock.js')],
  ['settings', 'read', () => import('./settings.js')],
  ['session', 'cwd root id version surfaces surface repo machine waitUntil', () => import('./facts.js')],
]

/** An answer is copied as it is decoded and sent, so the bytes that are read get only this part of `memoryBytes`. */
const SHARE_OF_MEMORY = 1 / 8

const CORES = new Map<string, { method: string; load: Loader }>(
  NOUNS.flatMap(([noun, methods, load]) => methods.split(' ').map((method) => [`${noun}.${method}`, { method, load }])),
)

/** What `$` reaches in one session, and who may reach it. */
export class Effects {
  readonly #world: World
  readonly #nouns = new Map<Loader, Promise<Noun>>()
  readonly #shares = new Map<string, Share>()
  #isClosed = false

  constructor(setup: EffectsSetup) {
    const { store } = setup
    const access = new Access(setup, (id) => (store === undefined ? [] : [dataFolderOf(store, id)]))
    this.#world = { ...setup, access, overlays: new Overlays() }
  }

  /** No mod may run before this resolves. */
  get ready(): Promise<unknown> {
    return this.#world.access.pathsSettled
  }

  /** Throws GRANT_MISSING unless each plugin holds what the call needs. The caller comes first. */
  async authorize(event: string, input: Fields, plugins: readonly string[]): Promise<void> {
    const { access } = this.#world
    await access.demand(event, plugins, await this.#needs(event, input, plugins[0]!))
  }

  /** Whether a plugin may hear this call of another. */
  async holds(plugin: string, event: string, input: Fields): Promise<boolean> {
    const { access } = this.#world
    if (eventRow(event)?.isPrivate) return access.allows([plugin], [{ grant: 'intercept' }])
    return access.allows([plugin], await this.#needs(event, input, plugin))
  }

  has(event: string): boolean {
    return CORES.has(event)
  }

  core(event: string, request: Incoming): Core | undefined {
    const found = CORES.get(event)
    if (found === undefined) return undefined
    return async (input, context) => {
      const { methods } = await this.#noun(found.load)
      if (this.#isClosed) throw new ModError('SESSION_CLOSED', { message: `$.${event}: the session has ended` })
      context.signal.throwIfAborted()
      const hold = this.#shareOf(context.origin.plugin).hold()
      request.onAnswered = hold.release
      return methods[found.method]?.(input as never, this.#call(event, context, hold))
    }
  }

  /** Ends what a plugin left running, as it is reloaded or unloaded. */
  release(plugin: string): void {
    for (const noun of this.#nouns.values()) noun.then((opened) => opened.release?.(plugin), ignore)
  }

  async close(): Promise<void> {
    this.#isClosed = true
    await Promise.all([...this.#nouns.values()].map((noun) => noun.then((opened) => opened.close?.(), ignore)))
  }

  #noun(load: Loader): Promise<Noun> {
    const noun = this.#nouns.get(load) ?? load().then(({ open }) => open(this.#world))
    this.#nouns.set(load, noun)
    return noun
  }

  async #needs(event: string, input: Fields, plugin: string): Promise<Need[]> {
    const { access } = this.#world
    demandShortNames(event, input)
    // Searching the PATH blocks the thread, and no find could help a plugin that may run nothing.
    const isBarred =
      event.startsWith('process.') && !(await access.allows([plugin], [{ grant: 'run', isAnyScope: true }]))
    const { cwd, heldPrograms } = access
    return needsOf(event, input, isBarred ? { cwd, heldPrograms, locate: (program) => program } : access)
  }

  #shareOf(plugin: string): Share {
    const share = this.#shares.get(plugin) ?? new Share(this.#world.limits.memoryBytes * SHARE_OF_MEMORY)
    this.#shares.set(plugin, share)
    return share
  }

  #call(event: string, context: CallContext, hold: Hold): Call {
    const { access, plugins } = this.#world
    const { origin, signal, emit, listeners } = context
    const plugin = plugins.find(({ name }) => name === origin.plugin)
    if (plugin === undefined) {
      throw new ModError('NO_CORE', { message: `${event} has a core only for a mod's call. Pass one to dispatch.` })
    }
    const parties = [plugin.name, ...listeners]
    return {
      plugin,
      signal,
      emit,
      listeners,
      reserve: (bytes) => hold.take(bytes, signal),
      dispatch: (...stage) => context.dispatch(...stage),
      allows: (...needs) => access.allows(parties, needs),
      demand: (...needs) => access.demand(event, parties, needs),
    }
  }
}

/** A noun that failed to load has told its callers so, and holds nothing. */
function ignore(): void {}
