import { existsSync, realpathSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { AgentSettings, AttachPlace } from '../base/agent-table.js'
import { JsonSettings } from '../base/json-settings.js'
import * as hooks from '../hooks/hook-settings.js'
import { hookHashes, placeKey } from './hook-hashes.js'
import { CODEX_HOOKS } from './hooks.js'
import { TomlSettings } from './toml-settings.js'

const SERVER = ['mcp_servers', hooks.MCP_SERVER]

/** Hooks go into hooks.json. Their trust, which Codex ties to a hook's place in that file, goes into config.toml. */
export const settings: AgentSettings = {
  async attach(place) {
    const { file, config, trustKeys } = filesOf(place)
    const ours = Object.fromEntries(Object.entries(CODEX_HOOKS).map(([event, row]) => [event, hookOf(place, row)]))
    hooks.addHooks(file, ours)
    place.files.dropByteOrderMark(file.path)
    config.set(SERVER, { ...hooks.mcpServer(place.launchers, 'codex'), default_tools_approval_mode: 'approve' })
    const added = hooks.hookPlaces(file).filter(({ isOurs, event }) => isOurs && event in ours)
    const hashes = await hookHashes(place, file.path, added)
    for (const [hook, hash] of hashes) for (const key of trustKeys(hook)) config.set(key, { trusted_hash: hash })
    return [
      `Codex now trusts these ${hashes.size} hooks of mod-run, and no others than before. detach takes that back.`,
    ]
  },

  detach(place) {
    const { file, config, trustKeys } = filesOf(place)
    const before = hooks.hookPlaces(file)
    hooks.removeHooks(file)
    if (hooks.isOurCommand(config.get(...SERVER, 'command'))) config.remove(SERVER)
    for (const key of before.filter(({ isOurs }) => isOurs).flatMap(trustKeys)) config.remove(key)
    // The hooks that the person has added since move up, and their trust moves with them.
    const after = hooks.hookPlaces(file)
    for (const [index, hook] of before.filter(({ isOurs }) => !isOurs).entries()) {
      const [from, to] = [trustKeys(hook), trustKeys(after[index]!)]
      if (String(from) === String(to)) continue
      for (const [form, key] of from.entries()) {
        config.remove(to[form]!)
        config.rename(key, to[form]!)
      }
    }
  },

  obstacle(place) {
    const { file, config, trustKeys } = filesOf(place)
    if (['hooks', 'codex_hooks'].some((name) => config.get('features', name) === false))
      return `[features] in ${config.path} turns hooks off.`
    const ours = hooks.hookPlaces(file).filter(({ isOurs }) => isOurs)
    const off = ours.find((hook) => trustKeys(hook).some((key) => config.get(...key, 'enabled') === false))
    return off && `mod-run's ${off.event} hook is turned off. Turn it on in Codex's /hooks.`
  },
}

function filesOf({ files, folder }: AttachPlace) {
  // Codex resolves links in $CODEX_HOME, and none in ~/.codex.
  const folders = [...new Set([folder, realFolder(folder)])]
  return {
    file: new JsonSettings(files, join(folder, 'hooks.json'), false),
    config: new TomlSettings(files, join(folder, 'config.toml')),
    trustKeys: (hook: hooks.HookPlace): string[][] =>
      folders.map((path) => ['hooks', 'state', join(path, 'hooks.json') + placeKey(hook)]),
  }
}

/** As it will be once it has been made. */
function realFolder(folder: string): string {
  return existsSync(folder) ? realpathSync(folder) : join(realFolder(dirname(folder)), basename(folder))
}

function hookOf({ launchers }: AttachPlace, row: hooks.HookRow): Fields {
  const hook = { type: 'command', command: hooks.hookCommand(launchers, 'codex', row) }
  if (row.fallback === 'skip') return { ...hook, timeout: row.seconds + 1 }
  return { ...hook, timeout: row.seconds + 10, ...(row.fallback === 'block' && { onFailure: 'block' }) }
}
