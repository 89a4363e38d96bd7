import { join } from 'node:path'
import type { AgentSettings, AttachPlace } from '../base/agent-table.js'
import { JsonSettings } from '../base/json-settings.js'
import { loaderFile } from '../base/loader-file.js'

/** opencode only logs a plugin that throws while it loads, and then runs every tool. So this one never does. */
const SERVER_PLUGIN = loaderFile(
  'plugins/mod-run.js',
  `export const ModRun = async (input) => {
  try {
    const { home, load } = await launcher()
    const { attachToOpencode } = await load('agent-opencode')
    return await attachToOpencode(input, home)
  } catch (error) {
    const refuse = (kind) => {
      if (refusal(error, kind)) throw new Error(refusal(error, kind))
    }
    return {
      async 'chat.message'() {
        const message = refusal(error, 'prompt') ?? complaint(error)
        if (process.argv.includes('run')) console.error(message)
        // opencode's own toast about a prompt that failed would cover this one.
        setTimeout(() => input.client.tui.showToast({ body: { message, variant: 'warning' } }).catch(() => {}), 500)
        refuse('prompt')
      },
      'tool.execute.before': async () => refuse('call'),
    }
  }
}
`,
)

const TUI_FILE = './mod-run-tui.js'
const TUI_PLUGIN = loaderFile(
  TUI_FILE,
  `export default {
  id: 'mod-run',
  async tui(api) {
    const { load } = await launcher()
    const { showDialogs } = await load('agent-opencode-tui')
    showDialogs(api)
  },
}
`,
)

/** The settings of the terminal interface, under both names that opencode reads. */
function tuiFiles({ files, folder }: AttachPlace): JsonSettings[] {
  return ['tui.json', 'tui.jsonc'].map((name) => new JsonSettings(files, join(folder, name), true, true))
}

function pluginsIn(file: JsonSettings): unknown[] {
  const listed = file.get('plugin')
  return Array.isArray(listed) ? listed : []
}

/** opencode finds a plugin of its server by its folder. One of the terminal interface has to be listed. */
export const settings: AgentSettings = {
  attach(place) {
    SERVER_PLUGIN.attach(place)
    TUI_PLUGIN.attach(place)
    const all = tuiFiles(place)
    if (all.some((file) => pluginsIn(file).includes(TUI_FILE))) return
    const file = all.findLast(({ path }) => place.files.read(path) !== undefined) ?? all[0]!
    file.set(['plugin', pluginsIn(file).length], TUI_FILE)
  },

  detach(place) {
    SERVER_PLUGIN.detach(place)
    TUI_PLUGIN.detach(place)
    for (const file of tuiFiles(place)) {
      const index = place.files.read(file.path)?.includes(TUI_FILE) ? pluginsIn(file).indexOf(TUI_FILE) : -1
      if (index >= 0) file.remove(['plugin', index])
    }
  },

  obstacle: () =>
    /^(?:1|true)$/i.test(process.env.OPENCODE_PURE ?? '') ? 'OPENCODE_PURE turns its plugins off.' : undefined,
}
