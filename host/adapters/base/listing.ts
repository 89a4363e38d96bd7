import { realpathSync } from 'node:fs'
import type { ModelSetup } from '../../conversation/types.js'
import { compile, DISCOVERY } from '../../installed/changes/candidate.js'
import { copyPath } from '../../installed/home.js'
import { installedSet } from '../../installed/installed-set.js'
import { dependsOn, type LockedMod, readLock } from '../../installed/lock.js'
import { findPlugin } from '../../plugins/plugin.js'
import type { Command } from '../../plugins/registry.js'
import { CompilePool } from '../../pool/compile-pool.js'

/** What an agent lists before it has a session. */
export interface Listing {
  tools: ModelSetup['modTools']
  commands: Command[]
}

/**
 * Mods register tools and commands in `session.start`. So the mods that have any get a short session of their own for
 * this, without their stores and their classic hooks. Commands count only for an agent that names its own.
 */
export async function listingOf(home: string, cwd: string, builtinCommands?: readonly string[]): Promise<Listing> {
  const mods = readLock(home)
  const needed = await modsThatCall(home, mods, ['tool.register', ...(builtinCommands ? ['command.register'] : [])])
  if (needed.size === 0) return { tools: [], commands: [] }
  for (const mod of needed) for (const other of mods) if (dependsOn(mod, other)) needed.add(other)
  const folders = [...needed].map(({ digest }) => copyPath(home, digest))
  const plugins = installedSet({ home, cwd }).options.plugins.flatMap((plugin) =>
    typeof plugin !== 'string' && folders.includes(plugin.dir) ? { ...plugin, trustHooks: false } : [],
  )
  const { createHost } = await import('../../session/host.js')
  const { openConversation } = await import('../../conversation/open.js')
  await using host = createHost()
  await using conversation = await openConversation(host, { plugins, cwd, builtinCommands })
  return { tools: (await conversation.prepare()).modTools, commands: await conversation.commands() }
}

/** Those of the mods whose code names one of these methods of `$`. */
export async function modsThatCall(
  home: string,
  mods: readonly LockedMod[],
  methods: readonly string[],
): Promise<Set<LockedMod>> {
  const compiler = new CompilePool({ cache: undefined })
  const callsOne = async ({ name, digest }: LockedMod): Promise<boolean> => {
    const dir = realpathSync(copyPath(home, digest))
    const { entry } = findPlugin({ dir }, DISCOVERY).declared
    const calls = entry === undefined ? [] : (await compile(compiler, name, dir, entry)).uses.calls
    return calls.some((call) => methods.includes(call))
  }
  const answers = await Promise.all(mods.map((mod) => callsOne(mod).catch(() => false)))
  await compiler.close()
  return new Set(mods.filter((_, index) => answers[index]))
}
