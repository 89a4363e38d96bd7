import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { isSameData } from '../../runtime/base/equal.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { AgentCall, AgentOutput, ClaudeCall, RenamedTool, ToolDescription, TranslatedTool } from './types.js'

/** The argument that holds a path, in those of Claude Code's tools that take one. */
const PATH_ARGUMENTS = new Map([
  ['Read', 'file_path'],
  ['Write', 'file_path'],
  ['Edit', 'file_path'],
  ['NotebookEdit', 'notebook_path'],
  ['Grep', 'path'],
  ['Glob', 'path'],
])

/** What a search does that has no word for these arguments: it prints the lines, with their numbers. */
const USUAL_GREP = new Map<string, unknown>([
  ['output_mode', 'content'],
  ['-n', true],
])

/** Translates between the agent's tools and Claude Code's. */
export class ToolMap {
  readonly #descriptions: ReadonlyMap<string, ToolDescription>
  readonly #cwd: string

  constructor(descriptions: Readonly<Record<string, ToolDescription>>, cwd: string) {
    this.#descriptions = new Map(Object.entries(descriptions))
    this.#cwd = cwd
  }

  /** The name under which mods know a tool apart from any call. */
  nameOf(tool: string): string {
    const description = this.#descriptions.get(tool)
    return description && 'as' in description ? description.as : (description?.name ?? tool)
  }

  toClaude({ tool, input }: AgentCall): ClaudeCall[] {
    const calls = [this.#translator(tool).toClaude(input)].flat()
    if (calls.length === 0) throw new Error('it names nothing to do')
    return calls.map((call) => this.#completed(call))
  }

  /** The agent's arguments for calls that mods may have changed, or nothing where it has no way to say them. */
  fromClaude(original: AgentCall, calls: ClaudeCall[]): Fields | undefined {
    const shown = this.toClaude(original)
    if (isSameData(shown, calls)) return original.input
    const written = [this.#translator(original.tool).toClaude(original.input)].flat()
    // What `#completed` added or resolved goes back to how the model wrote it, unless a mod changed it.
    const restored = calls.map(({ tool, input }, index) => {
      const entries = Object.entries(input).map(([name, value]): [string, unknown] =>
        isSameData(value, shown[index]?.input[name]) ? [name, written[index]?.input[name]] : [name, value],
      )
      return { tool, input: Object.fromEntries(entries.filter(([, value]) => value !== undefined)) }
    })
    return this.#translator(original.tool).fromClaude?.(restored, original.input)
  }

  /** A call that a mod made up, for the agent's tool of that name. */
  toAgent(call: ClaudeCall): AgentCall {
    return this.#translatedBack(call) ?? { tool: call.tool, input: call.input }
  }

  /** Why a mod cannot make this call: the agent would take the arguments for its own, which no guard can read. */
  whyUncallable(call: ClaudeCall): string | undefined {
    const { tool } = call
    if (!this.#descriptions.has(tool) || this.#translatedBack(call)) return undefined
    const name = this.nameOf(tool)
    return name === tool
      ? `Plugins cannot call ${tool}. Call the tools of Claude Code that it stands for.`
      : `Plugins know ${tool} as ${name}. Call it by that name, with the arguments of ${name}.`
  }

  /** Whether the agent would read `own` as these calls, with no argument lost, added or changed on the way. */
  means(own: AgentCall, calls: readonly ClaudeCall[]): boolean {
    const read = this.toClaude(own)
    const agrees = ({ tool, input }: ClaudeCall, index: number): boolean =>
      tool === calls[index]!.tool &&
      Object.keys({ ...input, ...calls[index]!.input }).every((name) =>
        isSameArgument(name, input[name], calls[index]!),
      )
    return read.length === calls.length && read.every(agrees)
  }

  /** The call with its path resolved, unless it is so already. */
  resolved({ tool, input }: ClaudeCall): ClaudeCall | undefined {
    const name = PATH_ARGUMENTS.get(tool)
    const path = name && input[name]
    if (!name || typeof path !== 'string') return undefined
    const absolute = resolvedPath(path, this.#cwd)
    return absolute === path ? undefined : { tool, input: { ...input, [name]: absolute } }
  }

  shareOf(tool: string, output: AgentOutput, call: ClaudeCall, index: number): AgentOutput {
    return this.#translator(tool).output?.(output, call, index) ?? output
  }

  #translatedBack({ tool, input }: ClaudeCall): AgentCall | undefined {
    for (const [name, description] of this.#descriptions) {
      const isMeant = ('as' in description ? description.as : description.name) === tool
      const own = isMeant && this.#translator(name).fromClaude?.([{ tool, input }], {})
      if (own) return { tool: name, input: own }
    }
    return undefined
  }

  #translator(tool: string): TranslatedTool {
    const description = this.#descriptions.get(tool) ?? { as: tool }
    return 'as' in description ? renamingOf(description) : description
  }

  #completed(call: ClaudeCall): ClaudeCall {
    const { tool, input } = this.resolved(call) ?? call
    return { tool, input: tool === 'Edit' ? { ...input, replace_all: input.replace_all ?? false } : input }
  }
}

/** Whether `read` does what the judged call's argument of this name would. */
function isSameArgument(name: string, read: unknown, { tool, input }: ClaudeCall): boolean {
  const judged = input[name]
  if (isSameData(read ?? false, judged ?? false)) return true
  if (read === undefined) return name === 'description' || (tool === 'Grep' && USUAL_GREP.get(name) === judged)
  // Agents count time in other units.
  if (name === 'timeout') return typeof read === 'number' && typeof judged === 'number'
  // A patch ends each text with a line break, whatever it was given.
  return name !== PATH_ARGUMENTS.get(tool) && typeof judged === 'string' && `${judged}\n` === read
}

/** An absolute path with no `~`, `.` or `..`. */
export function resolvedPath(path: string, cwd: string): string {
  return resolve(cwd, path.replace(/^~(?=$|\/)/, homedir))
}

export function renamingOf(tool: RenamedTool): {
  toClaude(input: Fields): ClaudeCall
  fromClaude(calls: ClaudeCall[]): Fields | undefined
} {
  return {
    toClaude: (input) => ({ tool: tool.as, input: renamed(input, Object.entries(tool.args ?? {})) }),
    fromClaude: ([call]) => call && renamed(call.input, reversed(tool)),
  }
}

function reversed({ args = {} }: RenamedTool): [string, string][] {
  return Object.entries(args).map(([own, claude]) => [claude, own])
}

/** An argument that already has a new name is dropped: the model could show mods one path and give the tool another. */
function renamed(input: Fields, pairs: [from: string, to: string][]): Fields {
  const names = new Map(pairs)
  const taken = new Set(names.values())
  const kept = Object.entries(input).filter(([name]) => names.has(name) || !taken.has(name))
  return Object.fromEntries(kept.map(([name, value]) => [names.get(name) ?? name, value]))
}
