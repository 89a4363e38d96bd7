import { ModError, messageOf } from '../../compiler/errors.js'
import type { Failure } from '../../runtime/contract/reports.js'
import type { Fields } from '../../runtime/contract/row.js'
import { eventRow } from '../../runtime/contract/table.js'
import type { HookEventName, HookInput, HookRun } from '../classic/types.js'
import { argumentsOf, toolEventOf } from '../gate/tool-event.js'
import type { ToolCall, ToolOutput } from '../gate/types.js'
import type { Session } from '../index.js'
import { didYouMean } from '../plugins/suggest.js'
import type { CoreContext } from '../session/calls.js'
import type { FileEvent } from './event-file.js'
import type { EventReport } from './event-report.js'
import type { MemoryHost } from './memory-host.js'

/** Runs one event of the file through the session, and fills in its report. */
export async function raise(session: Session, given: FileEvent, report: EventReport, memory: MemoryHost): Promise<void> {
  try {
    if (given.isClassic) await fireHook(session, given, report)
    else if (given.event === 'tool.call') await callTool(session, given, report)
    else await dispatch(session, given, report, memory)
  } catch (error) {
    report.error = errorOf(error, 'DISPATCH_FAILED')
  }
}

export function errorOf(error: unknown, otherwise: string): { code: string; message: string } {
  return { code: error instanceof ModError ? error.code : otherwise, message: messageOf(error) }
}

async function fireHook(session: Session, { event, input }: FileEvent, report: EventReport): Promise<void> {
  const { output, runs } = await session.fireHook(event as HookEventName, input as HookInput)
  report.result = output
  report.failures.push(...failuresOf(runs, event))
}

async function callTool(session: Session, { event, input, core = { result: null } }: FileEvent, report: EventReport): Promise<void> {
  const { tool, tool_use_id: id, agentId } = input
  const { answer, attempts, context, systemMessages, halt } = await session.callTool(
    { tool, input: argumentsOf(input), id, agentId } as ToolCall,
    {
      execute(call) {
        report.reached.push(toolEventOf(call))
        return core as ToolOutput
      },
    },
  )
  Object.assign(report, { result: answer, halt }, context.length > 0 && { context }, systemMessages.length > 0 && { systemMessages })
  report.failures.push(...attempts.flatMap(({ hooks }) => failuresOf(hooks, event)))
}

async function dispatch(session: Session, given: FileEvent, report: EventReport, memory: MemoryHost): Promise<void> {
  const { event, input, chunks = [] } = given
  const core = (arrived: Fields, context: CoreContext): unknown => {
    report.reached.push(arrived)
    return given.core === undefined ? neutralAnswer(session, event, arrived, context, memory) : given.core
  }
  if (!eventRow(event)?.chunk) {
    report.result = await session.dispatch(event, input, { core })
    return
  }
  const stream = session.stream(event, input, {
    async *core(arrived: Fields, context: CoreContext) {
      const answer = core(arrived, context)
      yield* chunks
      return answer
    },
  })
  report.chunks = []
  for await (const chunk of stream) report.chunks.push(chunk)
  report.result = await stream.result
}

function neutralAnswer(session: Session, event: string, input: Fields, context: CoreContext, memory: MemoryHost): unknown {
  const row = eventRow(event)
  if (row?.neutral) return row.isOp ? (row.neutral(input) as Fields).value : row.neutral(input)
  if (Object.hasOwn(memory.handlers, event)) return memory.handlers[event]?.(input, context)
  if (event !== 'command.run') {
    throw new ModError('NO_CORE', { message: `No hook answered ${event}. Give the event a "core": the host's answer.` })
  }
  const name = String(input.command)
  const { plugin } = session.commands.find((command) => command.name === name) ?? {}
  const hint = plugin ? '' : didYouMean(name, session.commands.map((command) => command.name))
  const message = plugin ? `It registered /${name} but no command.run hook answered it.` : `No plugin has the command /${name}.`
  throw new ModError('COMMAND_UNANSWERED', { plugin, message: message + hint })
}

function failuresOf(runs: readonly HookRun[], event: string): Failure[] {
  return runs
    .filter(({ status }) => status === 'failed' || status === 'timeout')
    .map(({ hook, plugin, scope, status, message }) => ({
      plugin: plugin ?? `${scope} settings`,
      kind: status === 'timeout' ? 'timeout' : 'throw',
      message: `${hook}: ${message}`,
      event,
    }))
}
