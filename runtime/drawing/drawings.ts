import { ModError } from '../base/errors.js'
import type { RootCall } from '../chain/root-call.js'
import { type Fields, Refusal } from '../contract/rows/row.js'
import { presentTree } from '../contract/ui/present.js'
import { isPluginSite } from '../contract/ui/sites.js'
import type { RenderInput, UiElement, UiProps } from '../contract/ui/tree.js'
import type { Engine, EngineCore, RaiseOptions } from '../engine/engine.js'
import type { LoadedMod } from '../engine/loaded-mod.js'
import { stateKey } from '../engine/state.js'
import { ClientRealm } from './client-realm.js'
import { compose } from './compose.js'
import { audienceOf, mayDraw } from './audience.js'
import { MountedSite, type InstanceSetup } from './mounted-site.js'
import { Pass, passBehind } from './pass.js'
import { Tables } from './tables.js'

/** `isTimed` is set for work that must end even if a call on `$` is never answered. */
export type NewRoot = (isTimed: boolean) => RootCall

/** All that one engine draws. It is loaded with the first `ui.render`. */
export class Drawings {
  readonly engine: Engine
  readonly instances = new Set<MountedSite>()
  readonly newRoot: NewRoot
  readonly #tables: Tables
  readonly #clientRealms = new Map<string, ClientRealm>()

  constructor(engine: Engine, newRoot: NewRoot) {
    this.engine = engine
    this.newRoot = newRoot
    this.#tables = new Tables(engine, () => newRoot(true))
    engine.drawn = {
      lease(plugin, lease) {
        const isKept = passBehind(plugin.sandbox?.frame(lease)?.dispatch)?.addLease(plugin, lease)
        if (!isKept) plugin.tell('ui.release', [lease])
      },
      construct: (construction) => this.#tables.construct(construction),
      relay: (call, emit) => this.#tables.relay(call, emit),
    }
    engine.state.observers.add({
      onRead(key, isLatest, call) {
        const pass = passBehind(call)
        pass?.reads.add(key)
        if (pass && !isLatest) pass.isOutdated = true
      },
      onWrite: (entry) => {
        const key = stateKey(entry)
        for (const instance of this.instances) if (instance.reads(key)) instance.invalidate()
      },
    })
    engine.cores.set('ui.invalidate', (input, chainRun, dispatch) => {
      if (input.event === 'ui.render') this.#invalidateFor(dispatch.origin.plugin)
      return engine.host.core(input, chainRun, dispatch)
    })
  }

  /** The caller draws it. */
  mount(setup: InstanceSetup): MountedSite {
    const instance = new MountedSite(this, setup)
    this.instances.add(instance)
    return instance
  }

  async draw(pass: Pass): Promise<UiElement> {
    for (const realm of this.#clientRealms.values()) if (realm.isRetired) realm.close()
    const core: EngineCore = ({ props }) => pass.engineNode(props as UiProps)
    const chain = async (input: RenderInput): Promise<UiElement> => {
      await this.#tables.prepare(input)
      const root = this.newRoot(true)
      const options = { root, core, row: pass.row, audience: audienceOf(input.component) }
      const raising = this.engine.raiseAsRoot('ui.render', input, options)
      const tree = (await raising.finally(() => (pass.timeInModsMs += root.timeInModsMs))) as UiElement
      pass.conclude(input, tree)
      return tree
    }
    return presentTree(await compose(pass, this.engine.plugins, chain), pass.site.surface)
  }

  /** A `ui.render` that no instance stands behind: a mod's `$.ui.render`, or a host's plain dispatch. */
  async raise(given: Fields, options: RaiseOptions): Promise<unknown> {
    if (options.method !== undefined) return this.#drawPluginSite(given as RenderInput, options)
    const input = given as RenderInput
    const pass = new Pass(input)
    try {
      await this.#tables.prepare(input)
      const tree = await this.engine.raise('ui.render', input, {
        ...options,
        row: pass.row,
        audience: audienceOf(input.component),
      })
      return pass.lastAnswer && tree === pass.lastAnswer ? presentTree(pass.lastAnswer, input.surface) : tree
    } finally {
      pass.release()
    }
  }

  /** Undefined for a plugin that has been unloaded since it drew. */
  clientRealmOf(name: string): ClientRealm | undefined {
    const plugin = this.#loaded(name)
    const held = this.#clientRealms.get(name)
    if (!plugin || (held?.plugin === plugin && !held.isLost)) return plugin && held
    held?.close()
    const realm = new ClientRealm(plugin)
    this.#clientRealms.set(name, realm)
    return realm
  }

  raiseForClient(owner: LoadedMod, event: string, input: Fields): Promise<unknown> {
    const origin = { plugin: 'client', tier: owner.tier }
    const links = this.engine.plugins.filter(({ name }) => name === owner.name)
    return this.engine.raiseAsRoot(event, input, { root: this.newRoot(false), origin, links, core: () => ({}) })
  }

  /** For a redraw that failed with nobody waiting for it. A lost realm has been reported already. */
  reportLate(error: unknown): void {
    if (!(error instanceof ModError) || error.code !== 'CALL_TIMEOUT') return
    this.engine.report({ plugin: error.plugin ?? 'engine', kind: 'timeout', message: error.reason, event: 'ui.render' })
  }

  close(): void {
    for (const instance of this.instances) instance.unmount()
    for (const realm of this.#clientRealms.values()) realm.close()
    this.#tables.close()
  }

  #loaded(name: string): LoadedMod | undefined {
    return this.engine.plugins.find((plugin) => plugin.name === name && plugin.sandbox)
  }

  #invalidateFor(name: string): void {
    const plugin = this.#loaded(name)
    if (!plugin) return
    for (const instance of this.instances) {
      if (instance.sites.some((site) => mayDraw(plugin, site))) instance.invalidate()
    }
  }

  async #drawPluginSite(given: RenderInput, options: RaiseOptions): Promise<UiElement> {
    const { engine } = this
    const caller = options.origin!.plugin
    const pass = passBehind(options.cause?.dispatch)
    if (!pass || !isPluginSite(given.component)) {
      throw new Refusal(`${caller}: $.ui.render: draws a site named in lower case, within a ui.render hook`)
    }
    const { surface, viewport, requestId } = pass.site
    const input = { ...given, surface, requestId: given.requestId ?? requestId, ...(viewport && { viewport }) }
    const isOwner = ({ name }: LoadedMod): boolean => name === input.plugin
    const links = [...engine.plugins.filter((plugin) => !isOwner(plugin)), ...engine.plugins.filter(isOwner)]
    pass.pluginSites.push(input)
    await this.#tables.prepare(input)
    const chain = {
      links,
      row: pass.row,
      audience: audienceOf(input.component),
      core: (): UiElement => ({ type: 'Box' }),
    }
    const tree = (await engine.raise('ui.render', input, { ...options, ...chain })) as UiElement
    pass.allowEmbedding(caller, tree)
    return tree
  }
}
