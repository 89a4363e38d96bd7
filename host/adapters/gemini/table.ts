import { join } from 'node:path'
import { defined } from '../../../runtime/base/data.js'
import type { ToolDescription } from '../../conversation/types.js'
import type { AgentTable } from '../base/agent-table.js'
import { narrowTool } from '../base/narrow-tool.js'
import { HOOK_ABILITIES } from '../hooks/shared-abilities.js'

const numberOr = (value: unknown, otherwise: number): number => (typeof value === 'number' ? value : otherwise)

const readFile: ToolDescription = {
  toClaude({ file_path, start_line: offset, end_line: end }) {
    const limit = typeof end === 'number' ? end - numberOr(offset, 1) + 1 : undefined
    return { tool: 'Read', input: defined({ file_path, offset, limit }) }
  },
  fromClaude([call]) {
    const { file_path, offset, limit } = call!.input
    const end = typeof limit === 'number' ? numberOr(offset, 1) + limit - 1 : undefined
    return defined({ file_path, start_line: offset, end_line: end })
  },
  output: (output) => ({ ...output, text: output.text.replace(EXCERPT_HEAD, '') }),
}
const EXCERPT_HEAD =
  /^\nIMPORTANT: The file content has been truncated\.\n.*\n.*\n\n--- FILE CONTENT \(truncated\) ---\n/

const readManyFiles: ToolDescription = {
  toClaude: ({ include }) => [include].flat().map((file_path) => ({ tool: 'Read', input: { file_path } })),
}

/** Its one argument is a text that holds the addresses. */
const webFetch: ToolDescription = {
  toClaude({ url, prompt = '' }) {
    const urls = [url ?? [], String(prompt).match(/\S+:\/\/\S+/g) ?? []].flat()
    return urls.map((url) => ({ tool: 'WebFetch', input: { url, prompt } }))
  },
}

export const GEMINI: AgentTable = {
  name: 'gemini',
  title: 'Gemini CLI',
  program: 'gemini',
  folder: (env, userHome) => join(env.GEMINI_CLI_HOME || userHome, '.gemini'),
  tools: {
    run_shell_command: narrowTool({ as: 'Bash', args: { is_background: 'run_in_background' } }),
    read_file: readFile,
    read_many_files: readManyFiles,
    write_file: { as: 'Write' },
    replace: { as: 'Edit', args: { allow_multiple: 'replace_all' } },
    grep_search: narrowTool({ as: 'Grep', args: { dir_path: 'path', include_pattern: 'glob' } }),
    glob: { as: 'Glob', args: { dir_path: 'path' } },
    web_fetch: webFetch,
    google_web_search: narrowTool({ as: 'WebSearch' }),
    invoke_agent: narrowTool({ as: 'Agent', args: { agent_name: 'subagent_type' } }),
  },
  claudeTools: ['Bash', 'Read', 'Write', 'Edit', 'Grep', 'Glob', 'WebFetch', 'WebSearch', 'Agent'],
  abilities: {
    ...HOOK_ABILITIES,
    rewrite: 'yes',
    failure: 'yes',
    approve: { partly: 'Outside the terminal interface, the call is refused.' },
    promptRewrite: { partly: "The requests of this session are changed. Gemini CLI's own history keeps the old text." },
    system: { partly: "Sections that mods add go along with the prompt. Mods cannot read or change the agent's own." },
  },
  settings: async () => (await import('./settings.js')).settings,
}
