import { join } from 'node:path'
import type { AgentTable } from '../base/agent-table.js'
import { narrowTool } from '../base/narrow-tool.js'
import { patchTool } from '../base/patch.js'

const FILE = { filePath: 'file_path' }
const COMMANDS = `
  agents clear compact connect continue copy debug diff editor exit export fork help init mcps models move new org q
  quit redo rename resume review sessions share skills status summarize themes thinking timeline timestamps undo
  unshare update variants warp workspaces`

export const OPENCODE: AgentTable = {
  name: 'opencode',
  title: 'opencode',
  program: 'opencode',
  folder: (env, userHome) => join(env.XDG_CONFIG_HOME || join(userHome, '.config'), 'opencode'),
  tools: {
    bash: narrowTool({ as: 'Bash' }, ['timeout']),
    read: narrowTool({ as: 'Read', args: FILE }, ['offset', 'limit']),
    write: { as: 'Write', args: FILE },
    edit: {
      as: 'Edit',
      args: { ...FILE, oldString: 'old_string', newString: 'new_string', replaceAll: 'replace_all' },
    },
    apply_patch: patchTool('patchText'),
    grep: narrowTool({ as: 'Grep', args: { include: 'glob' } }),
    glob: { as: 'Glob' },
    webfetch: { as: 'WebFetch' },
    websearch: narrowTool({ as: 'WebSearch' }),
    task: narrowTool({ as: 'Agent', args: { background: 'run_in_background' } }),
    todowrite: { as: 'TodoWrite' },
    skill: { as: 'Skill', args: { name: 'skill' } },
  },
  claudeTools: [
    'Bash',
    'Read',
    'Write',
    'Edit',
    'Grep',
    'Glob',
    'WebFetch',
    'WebSearch',
    'Agent',
    'TodoWrite',
    'Skill',
  ],
  commands: COMMANDS.trim().split(/\s+/),
  abilities: {
    deny: 'yes',
    rewrite: 'yes',
    answer: 'yes',
    redact: 'yes',
    failure: 'yes',
    toolContext: 'yes',
    approve: { partly: 'Outside the terminal interface, the call is refused.' },
    promptContext: 'yes',
    promptRewrite: 'yes',
    submit: 'yes',
    system: 'yes',
    toolList: {
      partly:
        "A hidden tool of an MCP server is still offered, and its calls are refused. Descriptions change only for opencode's own tools, and while one session is working.",
    },
    commands: 'yes',
    tools: 'yes',
    callTools: 'no',
    turns: 'yes',
    abort: 'yes',
    steps: {
      partly: 'A hook hears an answer after it was shown and its calls have run. It can change the text alone.',
    },
    usage: 'yes',
    model: 'yes',
    ask: { partly: 'Outside the terminal interface, the question counts as dismissed.' },
    toasts: { partly: 'A status line is a toast, shown when it changes.' },
    drawing: 'no',
  },
  alsoRaises: [
    'agent.offer',
    'agent.spawn',
    'agent.report',
    'classic.SubagentStart',
    'classic.SubagentStop',
    'classic.StopFailure',
    'classic.PreCompact',
    'classic.PostCompact',
    'session.compact',
  ],
  settings: async () => (await import('./settings.js')).settings,
}
