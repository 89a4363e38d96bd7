import type { ErrorCode } from '../base/codes/table.js'
import { messageOf, ModError, type SourceLocation } from '../base/errors.js'
import { Frame } from '../chain/frame.js'
import type { Link } from '../chain/link.js'
import { JUMPS } from '../chain/next-calls.js'
import { RootCall } from '../chain/root-call.js'
import { covers, isWildcard } from '../contract/patterns.js'
import type { Fields, Tier } from '../contract/rows/row.js'
import { EVENT_NAMES } from '../contract/table.js'
import type { LoadRequest, NounTable } from '../wire/guest-messages.js'
import type { LoadReport, PluginSource } from '../wire/session-messages.js'
import type { Engine, RaiseOptions } from './engine.js'
import { Modules } from './modules.js'
import { Nouns } from './nouns.js'
import { LoadedMod } from './loaded-mod.js'
import { Sandbox } from './sandbox.js'

/** What else a plugin can bring to Claude Code. Admission here is about its module alone. */
const OTHER_PARTS =
  'hooks mcpServers lspServers monitors skills commands agents outputStyles themes workflows bin'.split(' ')

export interface Loaded extends LoadReport {
  /** Outermost first. */
  plugins: LoadedMod[]
}

/**
 * Loads `sources` beside `kept`, the plugins that stay. If one of them fails, nothing has changed; otherwise the
 * caller installs the result.
 */
export async function loadPlugins(
  engine: Engine,
  sources: readonly PluginSource[],
  kept: readonly LoadedMod[],
  mustAdmit?: string,
): Promise<Loaded> {
  engine.secrets.add(sources.flatMap(({ secrets }) => secrets))
  const fresh = sources.map((source) => new LoadedMod(engine, source))
  const discard = (plugin: LoadedMod): void => plugin.sandbox?.close(new Error('the plugin did not load'))
  try {
    for (const plugin of fresh) if (!plugin.isOutOfService) await evaluate(plugin)
    const all = [...kept, ...fresh].sort((a, b) => a.slot - b.slot)
    const refused = await admit(engine, all, fresh)
    const fatal = refused.find(({ plugin }) => plugin === mustAdmit)
    if (fatal) throw refusedLoad(fatal)
    const outcasts = all.filter(({ name }) => refused.some(({ plugin }) => plugin === name))
    for (const plugin of outcasts) {
      if (plugin.failClosed) plugin.takeOutOfService()
      else discard(plugin)
    }
    const plugins = all.filter((plugin) => plugin.failClosed || !outcasts.includes(plugin))

    const nouns = await foldNouns(engine, plugins)
    const events = [...(engine.profile.events ?? EVENT_NAMES), ...nouns.events]
    for (const plugin of plugins) if (fresh.includes(plugin) && plugin.sandbox) checkHooks(plugin, events)
    const hasNouns = nouns.events.length > 0 || engine.nouns.events.length > 0
    engine.nouns = nouns
    for (const plugin of plugins)
      if (hasNouns && plugin.source.graph.footprint.uses.calls.length > 0) plugin.tell('api', nouns.apiOf(plugin))
    return { plugins, refused }
  } catch (error) {
    fresh.forEach(discard)
    throw error
  }
}

export function refusedLoad({ plugin, by, reason }: LoadReport['refused'][number]): ModError {
  return new ModError('PLUGIN_REFUSED', { plugin, message: `refused by ${by}: ${reason}` })
}

function didNotLoad({ name, engine }: LoadedMod, code: ErrorCode, reason: string, at?: SourceLocation): ModError {
  return new ModError(code, {
    plugin: name,
    at,
    message: `hooks module did not load: ${engine.mask(reason)}`,
  })
}

async function evaluate(plugin: LoadedMod): Promise<void> {
  const { engine, source, tier } = plugin
  const jump = source.graph.footprint.skipsTo.find((to) => !JUMPS[tier]?.includes(to.tier as Tier))
  if (jump && engine.profile.tiers) {
    const at = { file: jump.file, line: jump.line }
    throw didNotLoad(plugin, 'TIER_NOT_ALLOWED', `next.to(e, "${jump.tier}") is not open to the ${tier} tier`, at)
  }
  plugin.sandbox = await Sandbox.create(
    engine.setting,
    new Modules(source.graph, engine.profile.source.packages),
    plugin,
  )
  const request: LoadRequest = {
    ...plugin.identity,
    entry: source.graph.entry,
    options: source.options,
    api: engine.nouns.apiOf(plugin),
  }
  plugin.isLoading = true
  try {
    plugin.registrations = await plugin.ask('load', request, new Frame(engine.limits.startupMs))
  } catch (error) {
    if (error instanceof ModError) throw error
    throw didNotLoad(plugin, 'LOAD_FAILED', messageOf(error), plugin.locate(error).at ?? { file: source.graph.entry })
  }
  plugin.isLoading = false
}

function raise(
  engine: Engine,
  event: string,
  input: Fields,
  options: Omit<RaiseOptions, 'root' | 'cancel'>,
): Promise<unknown> {
  return engine.raiseAsRoot(event, input, { ...options, root: new RootCall(engine.limits, { callId: -1 }) })
}

function hears(links: readonly Link[], event: string): boolean {
  return links.some((link) => link.hooksOn(event).length > 0)
}

/** Each plugin is judged by those admitted before it, and by the built-in ones. */
async function admit(
  engine: Engine,
  all: readonly LoadedMod[],
  fresh: readonly LoadedMod[],
): Promise<LoadReport['refused']> {
  const refused: LoadReport['refused'] = []
  if (engine.profile.events || !hears(all, 'plugin.register')) return refused
  for (const plugin of fresh.filter(({ isOutOfService }) => !isOutOfService)) {
    const isJudge = (other: LoadedMod): boolean =>
      other !== plugin &&
      !(other.isOutOfService && plugin.source.wasAdmitted) &&
      (other.slot < plugin.slot || other.tier === 'builtin') &&
      !refused.some((refusal) => refusal.plugin === other.name)
    const authorship: { plugin?: string } = {}
    const options = { links: all.filter(isJudge), authorship, core: (): Fields => ({ allow: true }) }
    const { refuse } = (await raise(engine, 'plugin.register', candidacy(plugin.source), options)) as Fields
    if (typeof refuse === 'string')
      refused.push({ plugin: plugin.name, by: authorship.plugin ?? 'engine', reason: engine.mask(refuse) })
  }
  return refused
}

function candidacy({ name, tier, root, version, id, graph }: PluginSource): Fields {
  const { uses } = graph.footprint
  const named = uses.hosts?.named.map((host) => ({ host, sources: ['modules'] })) ?? []
  const provides = { ...Object.fromEntries(OTHER_PARTS.map((kind) => [kind, []])), modules: [{ path: graph.entry }] }
  return {
    name,
    tier,
    root,
    ...(version && { version }),
    provenance: id,
    uses,
    provides,
    unread: [],
    hosts: { named, unread: [] },
  }
}

async function foldNouns(engine: Engine, plugins: readonly LoadedMod[]): Promise<Nouns> {
  const nouns = new Nouns(plugins)
  const links = plugins.filter(({ sandbox }) => sandbox)
  if (engine.profile.events || !hears(links, 'engine.create')) return nouns
  const options = { links, row: nouns.foldRow, core: (): NounTable => nouns.coreTable() }
  nouns.adopt(
    (await raise(engine, 'engine.create', { plugins: plugins.map(({ name }) => name) }, options)) as NounTable,
  )
  return nouns
}

/** What only the loaded session can tell: whether each hook has an event to hear. */
function checkHooks(plugin: LoadedMod, events: readonly string[]): void {
  for (const { pattern, matcher, stack } of plugin.registrations) {
    const refuse = (code: ErrorCode, reason: string): never => {
      throw didNotLoad(plugin, code, reason, plugin.sandbox?.modules.locate(stack).at)
    }
    const named = pattern.replace(/^!/, '')
    if (!events.some((event) => covers(named, event))) {
      refuse(
        'EVENT_UNKNOWN',
        `"${named}" ${isWildcard(named) ? 'selects no event' : 'is not an event'}, and no loaded plugin provides it`,
      )
    }
    if (
      pattern.startsWith('telemetry.') &&
      plugin.tier !== 'builtin' &&
      [matcher?.to].flat().some((to) => to !== 'collector')
    ) {
      refuse('TELEMETRY_MATCHER', `a hook on ${pattern} needs the matcher { to: 'collector' }`)
    }
  }
}
