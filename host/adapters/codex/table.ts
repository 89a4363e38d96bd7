import { join } from 'node:path'
import type { AgentTable } from '../base/agent-table.js'
import { narrowTool } from '../base/narrow-tool.js'
import { patchTool } from '../base/patch.js'
import { HOOK_ABILITIES } from '../hooks/shared-abilities.js'

export const CODEX: AgentTable = {
  name: 'codex',
  title: 'Codex',
  program: 'codex',
  folder: (env, userHome) => env.CODEX_HOME || join(userHome, '.codex'),
  tools: { Bash: narrowTool({ as: 'Bash' }), apply_patch: patchTool('command') },
  claudeTools: ['Bash', 'Write', 'Edit'],
  abilities: {
    ...HOOK_ABILITIES,
    rewrite: 'yes',
    redact: {
      partly: `${HOOK_ABILITIES.redact.partly} What a command prints while it still runs reaches mods only with a guard on Bash.`,
    },
    failure: {
      partly:
        'A failed command looks like one that succeeded. Mods do not hear the failure of a patch or of an MCP tool, so the model reads it as it is.',
    },
    approve: { no: 'A call that a mod wants approved is refused.' },
    commands: { partly: `${HOOK_ABILITIES.commands.partly} In the terminal interface, type a space before the slash.` },
  },
  alsoRaises: ['classic.SubagentStop'],
  settings: async () => (await import('./settings.js')).settings,
}
