import { realpathSync } from 'node:fs'
import type { ModelSetup } from '../../conversation/types.js'
import { compile, DISCOVERY } from '../../installed/changes/candidate.js'
import { copyPath } from '../../installed/home.js'
import { installedSet } from '../../installed/installed-set.js'
import { dependsOn, type LockedMod, readLock } from '../../installed/lock.js'
import { findPlugin } from '../../plugins/plugin.js'
import { CompilePool } from '../../pool/compile-pool.js'

/**
 * An agent asks for tools before it has a session, and mods register them in `session.start`. So the mods that have
 * tools get a short session of their own for this, without their stores and their classic hooks.
 */
export async function modToolsOf(home: string, cwd: string): Promise<ModelSetup['modTools']> {
  const mods = readLock(home)
  const needed = await withTools(home, mods)
  if (needed.size === 0) return []
  for (const mod of needed) for (const other of mods) if (dependsOn(mod, other)) needed.add(other)
  const folders = [...needed].map(({ digest }) => copyPath(home, digest))
  const plugins = installedSet({ home, cwd }).options.plugins.flatMap((plugin) =>
    typeof plugin !== 'string' && folders.includes(plugin.dir) ? { ...plugin, trustHooks: false } : [],
  )
  const { createHost } = await import('../../session/host.js')
  const { openConversation } = await import('../../conversation/open.js')
  await using host = createHost()
  await using conversation = await openConversation(host, { plugins, cwd })
  return (await conversation.prepare()).modTools
}

async function withTools(home: string, mods: readonly LockedMod[]): Promise<Set<LockedMod>> {
  const compiler = new CompilePool({ cache: undefined })
  const hasTools = async ({ name, digest }: LockedMod): Promise<boolean> => {
    const dir = realpathSync(copyPath(home, digest))
    const { entry } = findPlugin({ dir }, DISCOVERY).declared
    return entry !== undefined && (await compile(compiler, name, dir, entry)).uses.calls.includes('tool.register')
  }
  const answers = await Promise.all(mods.map((mod) => hasTools(mod).catch(() => false)))
  await compiler.close()
  return new Set(mods.filter((_, index) => answers[index]))
}
