import { join } from 'node:path'
import type { AgentSettings } from '../base/agent-table.js'
import { JsonSettings } from '../base/json-settings.js'
import { hookCommand, MCP_SERVER, mcpServer } from '../hooks/hook-settings.js'
import { GEMINI_HOOKS } from './hooks.js'

const NAME = 'mod-run'
const MANIFEST = `extensions/${NAME}/gemini-extension.json`
const HOOKS = `extensions/${NAME}/hooks/hooks.json`

const asText = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`

/** An extension, because a folder that is not trusted turns off the hooks of the person's settings. */
export const settings: AgentSettings = {
  attach({ files, folder, launchers }) {
    const hooks = Object.entries(GEMINI_HOOKS).map(([event, row]) => {
      const command = hookCommand(launchers, 'gemini', row)
      return [event, [{ hooks: [{ type: 'command', name: NAME, command, timeout: (row.seconds + 10) * 1000 }] }]]
    })
    const mcpServers = { [MCP_SERVER]: mcpServer(launchers, 'gemini') }
    files.write(join(folder, MANIFEST), asText({ name: NAME, version: '1.0.0', mcpServers }))
    files.write(join(folder, HOOKS), asText({ hooks: Object.fromEntries(hooks) }))
  },

  detach({ files, folder }) {
    for (const file of [MANIFEST, HOOKS]) files.write(join(folder, file), undefined)
  },

  obstacle({ files, folder }) {
    const own = new JsonSettings(files, join(folder, 'settings.json'))
    if (own.get('hooksConfig', 'enabled') === false) return `hooksConfig.enabled in ${own.path} turns hooks off.`
    if ([own.get('hooksConfig', 'disabled')].flat().includes(NAME))
      return `hooksConfig.disabled in ${own.path} names it.`
    const enablement = new JsonSettings(files, join(folder, 'extensions/extension-enablement.json'))
    const isOff = [enablement.get(NAME, 'overrides')].flat().some((rule) => String(rule).startsWith('!'))
    return isOff ? `its extension is turned off in some folders. Run gemini extensions enable ${NAME}.` : undefined
  },
}
