import { ModError } from '../../runtime/base/errors.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { didYouMean } from '../base/suggest.js'
import type { AgentOutput } from '../conversation/types.js'
import { JsonFile } from '../plugins/json-file.js'
import { blankCall, type KnownTool } from './tools.js'

/** What the session itself does, after a colon. */
export const ACTIONS = {
  say: { operand: 'TEXT', about: 'The model answers, and the turn ends' },
  open: { operand: 'PANE', about: 'Open a pane by its id, as $.ui.open would' },
  press: { operand: 'BUTTON', about: 'Press a Button, by its label, key or hotkey' },
  system: { operand: '', about: 'Show the system prompt and the tools, as mods leave them' },
  trace: { operand: 'off|on|all', about: 'Show the trace. "all" adds drawing and timers' },
  reload: { operand: '', about: 'Load the files again, as a save does' },
  restart: { operand: '', about: 'Start a new session, with an empty $.state' },
  help: { operand: '', about: 'Show what can be typed' },
  quit: { operand: '', about: 'End the session' },
} as const

export type ActionName = keyof typeof ACTIONS

export interface TypedCall {
  tool: string
  input: Fields
  /** What the tool returns, if the author has said. */
  output: AgentOutput | undefined
}

export type TypedLine =
  | { kind: 'prompt'; text: string }
  | { kind: 'command'; name: string; text: string }
  | { kind: 'call'; call: TypedCall }
  | { kind: 'action'; name: ActionName; operand: string }

/** Quoted text is matched so that it is passed over: `node -e "a => b"` has no arrow of ours. */
const QUOTED_OR_ARROW = /"(?:[^"\\]|\\.)*"|'[^']*'|(?<=^|\s)=>(!?)(?=\s|$)/g

export function mistyped(message: string): ModError {
  return new ModError('USAGE', { message })
}

/** Reads a line that is trimmed and not empty. It throws for one that cannot be meant. */
export function readLine(line: string, tools: readonly KnownTool[]): TypedLine {
  if (line.startsWith('\\')) return { kind: 'prompt', text: line.slice(1) }
  if (line.startsWith('!')) {
    const { call, output } = splitAtArrow(line.slice(1))
    if (call === '') throw mistyped('A command follows the "!", as in !git status')
    return { kind: 'call', call: { tool: 'Bash', input: { command: call }, output } }
  }
  const [, sign, name = '', rest = ''] = /^([/:@])(\S*)\s*(.*)$/s.exec(line) ?? []
  if (sign === '@') return { kind: 'call', call: readCall(name, rest, tools) }
  // A prompt may start with a path.
  if (sign === '/' && !name.includes('/')) return { kind: 'command', name, text: line }
  if (sign !== ':') return { kind: 'prompt', text: line }
  const names = Object.keys(ACTIONS) as ActionName[]
  const fitting = names.filter((known) => known.startsWith(name))
  if (fitting.length === 1) return { kind: 'action', name: fitting[0]!, operand: rest }
  throw mistyped(`There is no :${name}.${didYouMean(name, names) || ' See :help.'}`)
}

/** What a tool returns, as it is typed: `\n` breaks a line, and `\\` is a backslash. */
export function readOutput(text: string, isError: boolean): AgentOutput {
  return { text: text.replace(/\\([n\\])/g, (_, char: string) => (char === 'n' ? '\n' : char)), isError }
}

function splitAtArrow(text: string): { call: string; output: AgentOutput | undefined } {
  const arrow = [...text.matchAll(QUOTED_OR_ARROW)].find(([, bang]) => bang !== undefined)
  if (!arrow) return { call: text.trim(), output: undefined }
  const output = readOutput(text.slice(arrow.index + arrow[0].length).trim(), arrow[1] === '!')
  return { call: text.slice(0, arrow.index).trim(), output }
}

function readCall(tool: string, text: string, tools: readonly KnownTool[]): TypedCall {
  const { call, output } = splitAtArrow(text)
  if (!/^[\w-]+$/.test(tool)) throw mistyped('A tool\'s name follows the "@". To start a prompt with "@", write "\\@".')
  if (call.startsWith('{')) return { tool, input: readArguments(call), output }
  const known = tools.find(({ name }) => name === tool)
  if (!known) {
    const names = tools.map(({ name }) => name)
    throw mistyped(`${tool} is not a known tool.${didYouMean(tool, names)} To call it anyway: @${tool} {}`)
  }
  const [first, ...others] = known.needs
  if (others.length > 0 || (first === undefined) !== (call === ''))
    throw mistyped(`Give the arguments of ${tool}: @${tool} ${blankCall(known)}`)
  return { tool, input: first === undefined ? {} : { [first]: call }, output }
}

function readArguments(text: string): Fields {
  try {
    // JSON that starts with a brace is an object.
    return new JsonFile(text, { file: '', code: 'USAGE' }).value as Fields
  } catch (error) {
    throw error instanceof ModError
      ? mistyped(`At character ${error.at?.column} of the arguments: ${error.reason}`)
      : error
  }
}
