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

  /** Whether the agent would read `own` as these calls. Numbers and flags may be rounded or left out on the way. */
  means(own: AgentCall, calls: readonly ClaudeCall[]): boolean {
    const read = this.toClaude(own)
    const agrees = ({ tool, input }: ClaudeCall, index: number): boolean =>
      tool === calls[index]!.tool &&
      Object.entries(input).every(
        ([name, value]) => typeof value !== 'string' || isSameText(name, value, calls[index]!),
      )
    return read.length === calls.length && read.every(agrees)
  }

  /** The call with its path resolved, unless it is so already. */
  resolved({ tool, input }: ClaudeCall): ClaudeCall | undefined {
    const name = PATH_ARGUMENTS.get(tool)
    const path = name && input[name]
    if (!name || typeof path !== 'string') return undefined
    const absolute = resolve(this.#cwd, path.replace(/^~(?=$|\/)/, homedir))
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
    if (!('as' in description)) return description
    return {
      toClaude: (input) => ({ tool: description.as, input: renamed(input, Object.entries(description.args ?? {})) }),
      fromClaude: ([call]) => call && renamed(call.input, reversed(description)),
    }
  }

  #completed(call: ClaudeCall): ClaudeCall {
    const { tool, input } = this.resolved(call) ?? call
    return { tool, input: tool === 'Edit' ? { ...input, replace_all: input.replace_all ?? false } : input }
  }
}

/** A patch ends each text with a line break, whatever it was given. */
function isSameText(name: string, text: string, { tool, input }: ClaudeCall): boolean {
  const given = input[name]
  return given === text || (name !== PATH_ARGUMENTS.get(tool) && typeof given === 'string' && `${given}\n` === text)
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
