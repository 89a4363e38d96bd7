import { basename } from 'node:path'
import { formatLocation, ModError } from '../../runtime/base/errors.js'
import type { CompileRequest, ModuleGraph } from '../../runtime/base/module-graph.js'
import { TIERS } from '../../runtime/contract/rows/row.js'
import type { PluginSource } from '../../runtime/wire/session-messages.js'
import type { TestPlugins } from '../../runtime/wire/test-messages.js'
import { discoverPlugins, type DiscoveryInput, type Plugin } from '../plugins/discover.js'
import { findPlugin } from '../plugins/plugin.js'
import { PLUGIN_TIERS, type PluginDetails } from '../plugins/plugin-spec.js'
import { compileRequest } from '../plugins/source-rules.js'
import type { CompilePool } from '../pool/compile-pool.js'
import { PROFILE } from './setting.js'

const MARKETPLACE = 'claude-plugin-test'

export async function compileOrThrow(compiler: CompilePool, request: CompileRequest): Promise<ModuleGraph> {
  const result = await compiler.compile(request)
  if ('graph' in result) return result.graph
  throw new ModError(result.errors[0].code, result.errors[0])
}

/** The mod's dependencies are not looked for: a test brings what it needs of them as inline plugins or stubs. */
function discoveryOf(details: PluginDetails): DiscoveryInput {
  const setting = { profile: PROFILE, limits: PROFILE.limits, trustedWorkspace: true, mode: 'normal' } as const
  return { ...setting, plugins: [details], cwd: details.dir, ignoresDependencies: true }
}

function noModule(root: string, why: string = 'there is no hooks/hooks.json that names one in "modules"'): ModError {
  return new ModError('NO_MODULE', { message: `${root}: no hooks module to load; ${why}` })
}

/** How the mod in `root` is compiled. Throws if there is none. Its options and its code are left to the tests. */
export function modRequest(root: string): CompileRequest {
  try {
    const { manifest, folder, declared } = findPlugin({ dir: root }, discoveryOf({ dir: root }))
    if (declared.entry === undefined) throw noModule(root, declared.notices[0]?.message)
    return compileRequest({ name: manifest.name, root: folder.root, entry: declared.entry }, PROFILE, PROFILE.limits)
  } catch (error) {
    throw error instanceof ModError && error.code === 'PLUGIN_NOT_FOUND' ? noModule(root) : error
  }
}

function readMod(root: string, options: TestPlugins['options']): Plugin {
  const [plugin] = discoverPlugins(discoveryOf({ dir: root, options: options as PluginDetails['options'] })).plugins
  if (plugin?.entry === undefined) throw noModule(root)
  return plugin
}

/** The plugins of one test, outermost first: in each tier the mod under test, then the inline plugins as listed. */
export async function sourcesOf(
  compiler: CompilePool,
  root: string,
  { tier, options, inline }: TestPlugins,
): Promise<PluginSource[]> {
  try {
    const mod = readMod(root, options)
    const common = { root: mod.root, secrets: [], failClosed: false }
    const members = [
      {
        ...common,
        name: mod.name,
        id: `${basename(root)}@${MARKETPLACE}`,
        version: mod.version,
        tier,
        options: mod.options,
        entry: mod.entry!,
      },
      ...inline.map(({ name, tier = 'user', source }) => {
        if (!PLUGIN_TIERS.some((known) => known === tier))
          throw new ModError('TIER_UNKNOWN', { plugin: name, message: `"${tier}" is not a tier` })
        return { ...common, name, id: `${name}@${MARKETPLACE}`, tier, options: {}, entry: 'inline.js', source }
      }),
    ].sort((a, b) => TIERS.indexOf(a.tier) - TIERS.indexOf(b.tier))
    return await Promise.all(
      members.map(async (member, slot) => {
        const request = {
          ...compileRequest(member, PROFILE, PROFILE.limits),
          ...('source' in member && { source: member.source }),
        }
        return { ...member, slot, graph: await compileOrThrow(compiler, request) }
      }),
    )
  } catch (error) {
    if (!(error instanceof ModError)) throw error
    const place = error.at ? `${formatLocation(error.at)}: ` : ''
    throw new ModError(error.code, {
      plugin: error.plugin,
      message: `hooks module did not load: ${place}${error.reason}`,
    })
  }
}
