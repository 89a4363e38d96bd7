import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { defined } from '../../../runtime/base/data.js'
import { isRecord } from '../../../runtime/base/equal.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { resolvedPath } from '../../conversation/tool-map.js'
import type { TranslatedTool } from '../../conversation/types.js'
import type { AgentTable } from '../base/agent-table.js'

/** The file that pi will open: it drops a leading `@`, takes a file URL, and reads other spaces as plain ones. */
function pathOf(written: unknown): unknown {
  if (typeof written !== 'string') return written
  const path = written.replace(/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, ' ').replace(/^@/, '')
  return path.startsWith('file://') ? fileURLToPath(path) : path
}

/** Where a file to read is missing, pi tries the spellings of macOS, in this order. */
function readPathOf(written: unknown, cwd: string): unknown {
  const path = pathOf(written)
  if (typeof path !== 'string') return path
  const plain = resolvedPath(path, cwd)
  if (existsSync(plain)) return path
  const decomposed = plain.normalize('NFD')
  const curled = [plain, decomposed].map((spelling) => spelling.replaceAll("'", '\u2019'))
  return [plain.replace(/ ([AP]M\.)/gi, '\u202f$1'), decomposed, ...curled].find(existsSync) ?? path
}

const READ_ARGS = { offset: 'offset', limit: 'limit' }
const asWritten = (path: unknown): unknown => (typeof path === 'string' ? path.replace(/^@/, './@') : path)
const scaled = (value: unknown, by: number): unknown => (typeof value === 'number' ? value * by : undefined)

/** A tool with a `path`. `args` gives Claude Code's name for each of its other arguments. */
function fileTool(name: string, pathName: string, args: Record<string, string>, opened = pathOf): TranslatedTool {
  const pairs = Object.entries(args)
  return {
    name,
    toClaude: (input) => ({
      tool: name,
      input: defined({
        [pathName]: opened(input.path),
        ...Object.fromEntries(pairs.map(([own, claude]) => [claude, input[own]])),
      }),
    }),
    fromClaude: ([call]) =>
      call &&
      defined({
        path: asWritten(call.input[pathName]),
        ...Object.fromEntries(pairs.map(([own, claude]) => [own, call.input[claude]])),
      }),
  }
}

const bash: TranslatedTool = {
  name: 'Bash',
  toClaude: ({ command, timeout }) => ({ tool: 'Bash', input: defined({ command, timeout: scaled(timeout, 1000) }) }),
  fromClaude: ([call]) => call && defined({ command: call.input.command, timeout: scaled(call.input.timeout, 0.001) }),
}

const edit: TranslatedTool = {
  name: 'Edit',
  toClaude: ({ path, edits }) =>
    (Array.isArray(edits) ? edits : []).filter(isRecord).map(({ oldText, newText }) => ({
      tool: 'Edit',
      input: { file_path: pathOf(path), old_string: oldText, new_string: newText },
    })),
  fromClaude(calls): Fields | undefined {
    const inputs = calls.map(({ input }) => input)
    const path = inputs[0]?.file_path
    if (inputs.some(({ file_path, replace_all }) => file_path !== path || replace_all)) return undefined
    return {
      path: asWritten(path),
      edits: inputs.map((input) => ({ oldText: input.old_string, newText: input.new_string })),
    }
  },
}

/** The tools of a running session, where it depends on the folder which file `read` opens. */
export function toolsIn(cwd: string): AgentTable['tools'] {
  return { ...PI.tools, read: fileTool('Read', 'file_path', READ_ARGS, (path) => readPathOf(path, cwd)) }
}

export const PI: AgentTable = {
  name: 'pi',
  title: 'pi',
  program: 'pi',
  folder: (env, userHome) =>
    env.PI_CODING_AGENT_DIR?.replace(/^~(?=$|\/)/, () => userHome) || join(userHome, '.pi/agent'),
  tools: {
    bash,
    edit,
    read: fileTool('Read', 'file_path', READ_ARGS),
    write: fileTool('Write', 'file_path', { content: 'content' }),
    find: fileTool('Glob', 'path', { pattern: 'pattern', limit: 'limit' }),
    grep: fileTool('Grep', 'path', {
      pattern: 'pattern',
      glob: 'glob',
      ignoreCase: '-i',
      literal: 'literal',
      context: '-C',
      limit: 'head_limit',
    }),
  },
  claudeTools: ['Bash', 'Read', 'Write', 'Edit', 'Grep', 'Glob'],
  commands:
    'settings model tree thinking scoped-models export import share bug copy name session changelog hotkeys fork clone trust login logout new compact resume reload quit'.split(
      ' ',
    ),
  abilities: {
    deny: 'yes',
    rewrite: 'yes',
    answer: { partly: 'The terminal shows the answer as a failure. The model reads a success.' },
    redact: 'yes',
    failure: 'yes',
    toolContext: 'yes',
    approve: { partly: 'With `-p` there is nobody to ask, and the call is refused.' },
    promptContext: 'yes',
    promptRewrite: 'yes',
    submit: 'yes',
    system: 'yes',
    toolList: 'yes',
    commands: 'yes',
    tools: 'yes',
    callTools: 'yes',
    turns: 'yes',
    abort: 'yes',
    steps: { partly: 'A hook hears an answer once it is whole. It can change the answer, but not the request.' },
    usage: 'yes',
    model: 'yes',
    ask: { partly: 'With `-p` there is nobody to ask, and the call is refused.' },
    toasts: 'yes',
    drawing: {
      partly: 'The band above the prompt and panes are painted. Other sites are not, and `$.ui.scroll` does nothing.',
    },
  },
  alsoRaises: ['session.compact', 'classic.PreCompact', 'classic.PostCompact', 'classic.StopFailure'],
  alsoServes: ['prompt.fill', 'prompt.read', 'ui.copy'],
  settings: async () => (await import('./settings.js')).settings,
}
