import { resolve } from 'node:path'
import { ModError } from '../../../runtime/base/errors.js'
import type { ToolAliases } from '../../base/aliases.js'
import { flagFor, hasGrant, isScoped, scopeOf, type Grants, type ScopedGrant } from './names.js'
import type { Need, Place } from './needs.js'
import { isOffLimits, type OffLimits, settleOffLimits } from './off-limits.js'
import { isBareName, locateProgram } from './programs.js'
import { type RefusalListeners, RefusalNotices } from './refusals.js'
import { SCOPE_RULES } from './scopes.js'

export interface GrantedPlugin {
  name: string
  id: string
  root: string
  grants: Grants
  offLimits?: readonly string[] | undefined
}

export interface AccessSetup extends RefusalListeners {
  cwd: string
  plugins: readonly GrantedPlugin[]
  toolAliases?: ToolAliases | undefined
}

interface Holder {
  grants: Grants
  scopes: Partial<Record<ScopedGrant, Promise<string[]>>>
  root: string
  offLimits?: Promise<OffLimits>
}

const PATH_GRANTS: readonly ScopedGrant[] = ['read', 'write', 'socket', 'run']

/** Decides what the plugins of one session are allowed. */
export class Access implements Place {
  readonly cwd: string
  readonly heldPrograms = new Map<unknown, string>()
  /** Mods must wait for this, or one could move a link to where a scope points and so widen it. */
  readonly pathsSettled: Promise<unknown>
  readonly #holders = new Map<string, Holder>()
  /** Each program that was granted by name, with the file that the name stood for at that time. */
  readonly #pinned = new Map<string, string>()
  /** For each of the host's tools, all of its names. */
  readonly #toolNames: string[][]
  readonly #refusals: RefusalNotices

  /** `ownFolders` are, by a plugin's id, what its `offLimits` leave to its grants. */
  constructor(setup: AccessSetup, ownFolders: (id: string) => string[]) {
    const { cwd, plugins, toolAliases = {} } = setup
    this.#refusals = new RefusalNotices(setup)
    this.cwd = cwd
    this.#toolNames = Object.entries(toolAliases).map(([tool, aliases]) => [tool].concat(aliases))
    const settling: Promise<unknown>[] = []
    const roots = plugins.filter(({ offLimits }) => offLimits).map(({ root }) => root)
    for (const { name, id, root, grants, offLimits } of plugins) {
      const holder: Holder = { grants, root, scopes: {} }
      this.#holders.set(name, holder)
      if (offLimits) {
        const paths = offLimits.map((path) => resolve(cwd, path))
        holder.offLimits = settleOffLimits(paths, roots, ownFolders(id))
        settling.push(holder.offLimits)
      }
      for (const program of scopeOf(grants, 'run').filter(isBareName)) {
        this.#pinned.set(program, this.locate(program, cwd))
      }
      for (const grant of PATH_GRANTS) if (scopeOf(grants, grant).length > 0) settling.push(this.#scope(holder, grant))
    }
    this.pathsSettled = Promise.all(settling)
  }

  locate(program: string, cwd: string): string {
    return this.#pinned.get(program) ?? locateProgram(program, cwd)
  }

  /** Whether each of the plugins is allowed each of the needs. */
  async allows(plugins: readonly string[], needs: readonly Need[]): Promise<boolean> {
    return (await this.#firstMissing(plugins, needs)) === undefined
  }

  /** Throws unless the caller, which comes first, and each plugin that heard its call are allowed each need. */
  async demand(event: string, plugins: readonly string[], needs: readonly Need[]): Promise<void> {
    const missing = await this.#firstMissing(plugins, needs)
    if (missing === undefined) return
    const { plugin, need } = missing
    if (await this.#isOffLimits(plugin, need)) {
      const message = `$.${event} is not allowed: ${need.target} is off limits to ${plugin}, whatever its grants.`
      throw new ModError('PATH_OFF_LIMITS', { plugin: plugins[0], message })
    }
    const entry = need.entry ?? need.target
    const flag = flagFor(need.grant, entry === undefined ? [] : [entry])
    this.#refusals.report({ plugin, caller: plugins[0], event, grant: need.grant, flag })
    const who = plugin === plugins[0] ? 'it' : `it passed through ${plugin}, which`
    const message = `$.${event} is not allowed: ${who} needs the grant "${need.grant}" (${flag}).`
    throw new ModError('GRANT_MISSING', {
      plugin: plugins[0],
      message: need.because === undefined ? message : `${message} ${need.because}`,
    })
  }

  async #firstMissing(
    plugins: readonly string[],
    needs: readonly Need[],
  ): Promise<{ plugin: string; need: Need } | undefined> {
    for (const plugin of plugins) {
      for (const need of needs) if (!(await this.#holds(plugin, need))) return { plugin, need }
    }
    return undefined
  }

  async #isOffLimits(plugin: string, need: Need): Promise<boolean> {
    const offLimits = await this.#holders.get(plugin)?.offLimits
    return offLimits !== undefined && isOffLimits(offLimits, need)
  }

  async #holds(plugin: string, need: Need): Promise<boolean> {
    const { grant, target, isAnyScope } = need
    const holder = this.#holders.get(plugin)
    if (holder === undefined || (holder.offLimits && isOffLimits(await holder.offLimits, need))) return false
    if (hasGrant(holder.grants, grant)) return true
    if (isAnyScope) return scopeOf(holder.grants, grant).length > 0
    if (target === undefined || !isScoped(grant)) return false
    return (await this.#scope(holder, grant)).some((entry) => SCOPE_RULES[grant].covers(entry, target))
  }

  #scope(holder: Holder, grant: ScopedGrant): Promise<string[]> {
    return (holder.scopes[grant] ??= Promise.all(
      this.#entries(holder, grant).map((entry) => SCOPE_RULES[grant].settle(entry, this.cwd)),
    ))
  }

  #entries({ grants, root }: Holder, grant: ScopedGrant): readonly string[] {
    const entries = scopeOf(grants, grant)
    if (grant === 'read') return [root, ...entries]
    if (grant !== 'tools') return entries
    return entries.concat(...this.#toolNames.filter((names) => names.some((name) => entries.includes(name))))
  }
}
