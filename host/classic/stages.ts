import { isSameData } from '../../runtime/base/equal.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { ToolNames } from '../base/aliases.js'
import { argumentsOf, toolEventOf } from '../base/tool-event.js'
import type { Dispatch } from '../base/calls.js'
import type { Notice } from '../base/reports.js'
import { defined } from '../../runtime/base/data.js'
import { fromModResult, toModResult } from './mod-shape.js'
import { mergeOutputs, verdictOf, withSpecific, withVerdict } from './format/output.js'
import type { HookResults } from './runner.js'
import type { Stage } from './selection.js'
import type { HookEventName, HookOutput } from './format/types.js'

/** What the hooks of one stage said about one input. */
export interface StageResults extends HookResults {
  input: Fields
}

export interface StagesSetup {
  event: HookEventName
  input: Fields
  signal: AbortSignal | undefined
  hear(stage: Stage, input: Fields, signal: AbortSignal | undefined): Promise<StageResults>
  dispatch: Dispatch
  /** The tools' names as mods know them. */
  names: ToolNames
  /** Stand-ins for fields that are too large for mods. Hooks read the real ones. */
  abridged: Fields | undefined
  /** What the system-scope hooks have said already, before the `tool.call` chain. */
  system: StageResults | undefined
  canApprove(plugin: string): boolean
  notify(notice: Notice): void
}

interface ChainAnswer {
  /** Absent where the mods passed on what the hooks said. */
  changed?: HookOutput
  plugin?: string
  stages: StageResults[]
}

/** One firing: the system-scope hooks, then the mods, with the other hooks at the end of their chain. */
export async function runStages(setup: StagesSetup): Promise<HookResults> {
  const { event, input, signal, hear } = setup
  const system = setup.system ?? (await hear('system', input, signal))
  if (event === 'PreToolUse') return refuses(event, system) ? system : screenToolUse(setup, system)
  const chain = await askMods(setup, input)
  if (event === 'PermissionRequest') {
    const heard = chain.stages.findLast((stage) => isSameData(stage.input, input))
    return together(clamp(setup, chain, heard ?? (await hear('core', input, signal))), system)
  }
  const last = chain.stages.at(-1)
  const runs = chain.stages.flatMap((stage) => stage.runs)
  if (!chain.changed) return together({ outputs: last?.outputs ?? [], runs }, system)
  // A mod's answer has no place for what is meant for the person, so that is kept.
  const { systemMessage, suppressOutput } = mergeOutputs(event, last?.outputs ?? [])
  return together({ outputs: [defined({ systemMessage, suppressOutput, ...chain.changed })], runs }, system)
}

/** The tool's input after the rewrites of one stage's hooks. */
function rewrittenInput({ input, outputs }: StageResults): Fields {
  const rewrite = outputs.findLast((output) => output.hookSpecificOutput?.updatedInput)
  return rewrite?.hookSpecificOutput?.updatedInput ?? (input.tool_input as Fields)
}

/** Whatever mods answer or rewrite, the hooks of both stages have seen the arguments that come out of this. */
async function screenToolUse(setup: StagesSetup, first: StageResults): Promise<HookResults> {
  const { event, signal, hear } = setup
  const about = (args: unknown): Fields => ({ ...setup.input, tool_input: args })
  const given = setup.system ? setup.input.tool_input : rewrittenInput(first)
  const chain = await askMods(setup, about(given))
  const proposed = chain.changed?.hookSpecificOutput?.updatedInput
  const heard =
    chain.stages.findLast((stage) =>
      proposed ? isSameData(rewrittenInput(stage), proposed) : isSameData(stage.input.tool_input, given),
    ) ?? (await hear('core', about(proposed ?? given), signal))
  const core = clamp(setup, chain, heard)
  const isSettled = refuses(event, core) || isSameData(rewrittenInput(heard), rewrittenInput(first))
  const system = isSettled ? first : await hear('system', about(rewrittenInput(heard)), signal)
  const args = rewrittenInput(isSettled ? heard : system)
  const { outputs, runs } = together(core, system)
  const stated = rewrittenInput({ input: setup.input, outputs, runs })
  return {
    outputs: isSameData(stated, args) ? outputs : [...outputs, withSpecific(event, {}, { updatedInput: args })],
    runs,
  }
}

export function shownToMods(event: HookEventName, input: Fields, names: ToolNames): Fields {
  if (typeof input.tool_name !== 'string') return input
  const tool = names.shown(input.tool_name)
  return event === 'PreToolUse'
    ? toolEventOf({ tool, input: input.tool_input as Fields, id: input.tool_use_id as string })
    : { ...input, tool_name: tool }
}

async function askMods(setup: StagesSetup, input: Fields): Promise<ChainAnswer> {
  const { event, names, abridged, signal } = setup
  const tool = typeof input.tool_name === 'string' ? input.tool_name : undefined
  const isFlat = event === 'PreToolUse'
  const shown = shownToMods(event, { ...input, ...abridged }, names)
  const hidden = Object.fromEntries(['tool_name', ...Object.keys(abridged ?? {})].map((field) => [field, input[field]]))
  const stages: StageResults[] = []
  let plugin: string | undefined
  const answer = await setup.dispatch(`classic.${event}`, shown, {
    signal,
    aliases: tool === undefined ? undefined : names.all(tool),
    onAnswer: (name) => (plugin = name),
    core: async (e, context) => {
      const reached = isFlat ? { ...input, tool_input: argumentsOf(e) } : defined({ ...e, ...hidden })
      const stage = await setup.hear('core', reached, context.signal)
      if (!context.signal.aborted) stages.push(stage)
      return toModResult(event, stage.outputs)
    },
  })
  if (isSameData(answer, toModResult(event, stages.at(-1)?.outputs ?? []))) return { stages }
  return { stages, plugin, changed: fromModResult(event, answer as Fields) }
}

/** Adds the mods' answer to that of the hooks. Mods may tighten it, and with the grant lift an ask, but no deny. */
function clamp(setup: StagesSetup, { changed, plugin, stages }: ChainAnswer, heard: StageResults): HookResults {
  const { event } = setup
  const hooks = together(...stages.filter((stage) => stage !== heard && refuses(event, stage)), heard)
  if (!changed) return hooks
  const held = verdictOf(event, mergeOutputs(event, hooks.outputs))
  const offered = verdictOf(event, changed)
  const allows = offered?.decision === 'allow'
  const approves = allows && plugin !== undefined && setup.canApprove(plugin)
  if (allows && !approves && held?.decision !== 'allow') setup.notify(approvalIgnored(`classic.${event}`, plugin))
  const counts = allows ? approves : !isSameData(offered, held)
  const outputs = hooks.outputs.map((output) => {
    const kept =
      approves && verdictOf(event, output)?.decision === 'ask' ? withVerdict(event, output, undefined) : output
    // The mods were shown the hooks' context, so their answer holds what is to stay of it.
    return stages.length > 0 ? withSpecific(event, kept, { additionalContext: undefined }) : kept
  })
  const own = withSpecific(event, counts ? changed : withVerdict(event, changed, undefined), {
    updatedInput: undefined,
  })
  return { outputs: [...outputs, own], runs: hooks.runs }
}

export function approvalIgnored(event: string, plugin: string | undefined): Notice {
  const message = `Its allow on ${event} is ignored. Without the grant "approve", a mod can only tighten.`
  return defined({ code: 'APPROVAL_IGNORED', message, plugin })
}

function refuses(event: HookEventName, { outputs }: HookResults): boolean {
  return outputs.some((output) => output.continue === false || verdictOf(event, output)?.decision === 'deny')
}

function together(...parts: HookResults[]): HookResults {
  return { outputs: parts.flatMap((part) => part.outputs), runs: parts.flatMap((part) => part.runs) }
}
