import { join } from 'node:path'
import { defined } from '../../../runtime/base/data.js'
import type { ToolDescription } from '../../conversation/types.js'
import type { AgentTable } from '../base/agent-table.js'
import { HOOK_ABILITIES } from '../hooks/shared-abilities.js'

/** Qwen Code counts lines from 0. */
const readFile: ToolDescription = {
  toClaude: ({ offset, ...rest }) => ({
    tool: 'Read',
    input: defined({ ...rest, offset: typeof offset === 'number' ? offset + 1 : undefined }),
  }),
  output: (output) => ({ ...output, text: output.text.replace(/^Showing lines .* total lines\.\n\n---\n\n/, '') }),
}

export const QWEN: AgentTable = {
  name: 'qwen',
  title: 'Qwen Code',
  program: 'qwen',
  folder: (env, userHome) => env.QWEN_HOME?.replace(/^~(?=$|\/)/, () => userHome) || join(userHome, '.qwen'),
  tools: {
    run_shell_command: { as: 'Bash', args: { is_background: 'run_in_background' } },
    monitor: { as: 'Bash' },
    read_file: readFile,
    write_file: { as: 'Write' },
    edit: { as: 'Edit' },
    notebook_edit: { as: 'NotebookEdit' },
    grep_search: { as: 'Grep' },
    glob: { as: 'Glob' },
    web_fetch: { as: 'WebFetch' },
    web_search: { as: 'WebSearch' },
    agent: { as: 'Agent' },
  },
  claudeTools: ['Bash', 'Read', 'Write', 'Edit', 'NotebookEdit', 'Grep', 'Glob', 'WebFetch', 'WebSearch', 'Agent'],
  abilities: {
    ...HOOK_ABILITIES,
    rewrite: { no: 'A call that a mod changed is refused.' },
    failure: {
      partly:
        'Only the last call of a batch can have its failure changed. If a mod takes text out of an earlier one, the turn ends there.',
    },
    approve: { partly: 'Outside the terminal interface, the call is refused.' },
  },
  alsoRaises: ['classic.SubagentStop'],
  settings: async () => (await import('./settings.js')).settings,
}
