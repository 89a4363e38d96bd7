import { join } from 'node:path'
import type { AgentSettings, AttachPlace } from '../base/agent-table.js'
import { JsonSettings } from '../base/json-settings.js'
import { addHooks, hookCommand, isOurCommand, MCP_SERVER, mcpServer, removeHooks } from '../hooks/hook-settings.js'
import { QWEN_HOOKS } from './hooks.js'

const SERVER = ['mcpServers', MCP_SERVER]

const fileOf = ({ files, folder }: AttachPlace): JsonSettings => new JsonSettings(files, join(folder, 'settings.json'))

export const settings: AgentSettings = {
  attach(place) {
    const file = fileOf(place)
    const hooks = Object.entries(QWEN_HOOKS).map(([event, row]) => [
      event,
      {
        type: 'command',
        name: 'mod-run',
        command: hookCommand(place.launchers, 'qwen', row),
        timeout: row.seconds + 5,
      },
    ])
    addHooks(file, Object.fromEntries(hooks))
    // The person has agreed to these tools with the mods, and their calls pass the guards.
    file.set(SERVER, { ...mcpServer(place.launchers, 'qwen'), trust: true })
  },

  detach(place) {
    const file = fileOf(place)
    removeHooks(file)
    if (isOurCommand(file.get(...SERVER, 'command'))) file.remove(SERVER)
  },

  obstacle(place) {
    const file = fileOf(place)
    return file.get('disableAllHooks') === true ? `disableAllHooks in ${file.path} turns hooks off.` : undefined
  },
}
