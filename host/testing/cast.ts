import { basename } from 'node:path'
import { formatLocation, ModError } from '../../compiler/errors.js'
import type { CompileRequest, ModuleGraph } from '../../compiler/graph.js'
import { PROFILES } from '../../runtime/contract/profiles.js'
import { TIERS } from '../../runtime/contract/row.js'
import type { PluginSource } from '../../runtime/wire/session-messages.js'
import type { Cast } from '../../runtime/wire/test-messages.js'
import { discoverPlugins, type Plugin } from '../plugins/discover.js'
import { PLUGIN_TIERS, type PluginDetails } from '../plugins/plugin-spec.js'
import { compileRequest } from '../plugins/source-rules.js'
import type { CompilePool } from '../pool/compile-pool.js'

/** Tests are written for Claude Code, so they run in its profile. */
export const PROFILE = PROFILES.claude
const MARKETPLACE = 'claude-plugin-test'

export async function compileOrThrow(compiler: CompilePool, request: CompileRequest): Promise<ModuleGraph> {
  const result = await compiler.compile(request)
  if ('graph' in result) return result.graph
  throw new ModError(result.errors[0].code, result.errors[0])
}

/** Its dependencies are not looked for: a test brings what it needs of them as inline plugins or stubs. */
function readMod(root: string, options: Cast['options']): Plugin {
  const plugins = [{ dir: root, options: options as PluginDetails['options'] }]
  const input = { plugins, profile: PROFILE, limits: PROFILE.limits, cwd: root, trustedWorkspace: true, mode: 'normal' } as const
  const [plugin] = discoverPlugins({ ...input, ignoresDependencies: true }).plugins
  if (plugin?.entry === undefined) throw new ModError('NO_MODULE', { message: `${root}: no hooks module to load` })
  return plugin
}

/** The plugins of one test, outermost first: in each tier the mod under test, then the inline plugins as listed. */
export async function sourcesOf(compiler: CompilePool, root: string, { tier, options, inline }: Cast): Promise<PluginSource[]> {
  try {
    const mod = readMod(root, options)
    const common = { root: mod.root, secrets: [], failClosed: false }
    const members = [
      { ...common, name: mod.name, id: `${basename(root)}@${MARKETPLACE}`, version: mod.version, tier, options: mod.options, entry: mod.entry! },
      ...inline.map(({ name, tier = 'user', source }) => {
        if (!PLUGIN_TIERS.some((known) => known === tier)) throw new ModError('TIER_UNKNOWN', { plugin: name, message: `"${tier}" is not a tier` })
        return { ...common, name, id: `${name}@${MARKETPLACE}`, tier, options: {}, entry: 'inline.js', source }
      }),
    ].sort((a, b) => TIERS.indexOf(a.tier) - TIERS.indexOf(b.tier))
    return await Promise.all(
      members.map(async (member, slot) => {
        const request = { ...compileRequest(member, PROFILE, PROFILE.limits), ...('source' in member && { source: member.source }) }
        return { ...member, slot, graph: await compileOrThrow(compiler, request) }
      }),
    )
  } catch (error) {
    if (!(error instanceof ModError)) throw error
    const place = error.at ? `${formatLocation(error.at)}: ` : ''
    throw new ModError(error.code, { plugin: error.plugin, message: `hooks module did not load: ${place}${error.reason}` })
  }
}
