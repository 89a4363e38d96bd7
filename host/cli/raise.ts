import { ModError, messageOf } from '../../runtime/base/errors.js'
import type { Failure } from '../../runtime/contract/reports.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { eventRow } from '../../runtime/contract/table.js'
import type { EventName } from '../../runtime/contract/types.js'
import type { HookEventName, HookInput, HookRun } from '../classic/format/types.js'
import { argumentsOf, toolEventOf } from '../base/tool-event.js'
import type { ToolOutput } from '../gate/types.js'
import type { ToolCall } from '../base/tool-event.js'
import type { Session } from '../index.js'
import { unansweredCommand } from '../plugins/registry.js'
import type { CoreContext } from '../base/calls.js'
import type { FileEvent } from './event-file.js'
import type { EventReport } from './event-report.js'
import type { MemoryHost } from './memory-host.js'

/** A command with no other fields is run as a user types it, so that aliases work. */
const TYPED_FIELDS = ['command', 'args']

/** Runs one event of the file through the session, and fills in its report. */
export async function raise(
  session: Session,
  given: FileEvent,
  report: EventReport,
  memory: MemoryHost,
): Promise<void> {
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
  noteRuns(runs, report)
}

async function callTool(
  session: Session,
  { input, core = { result: null } }: FileEvent,
  report: EventReport,
): Promise<void> {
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
  Object.assign(
    report,
    { result: answer, halt },
    context.length > 0 && { context },
    systemMessages.length > 0 && { systemMessages },
  )
  noteRuns(
    attempts.flatMap(({ hooks }) => hooks),
    report,
  )
}

async function dispatch(session: Session, given: FileEvent, report: EventReport, memory: MemoryHost): Promise<void> {
  const { input, chunks = [] } = given
  const event = given.event as EventName
  const answer = (arrived: Fields, context: CoreContext): unknown => {
    report.reached.push(arrived)
    return given.core === undefined ? neutralAnswer(session, event, arrived, context, memory) : given.core
  }
  async function* streamed(arrived: Fields, context: CoreContext): AsyncGenerator<unknown, unknown> {
    const result = answer(arrived, context)
    yield* chunks
    return result
  }
  // The event file has checked the input and the core against the event's row, which the types cannot know.
  if (eventRow(event)?.chunk) {
    const stream = session.stream(event, input as never, { core: streamed as never })
    report.chunks = []
    for await (const chunk of stream) report.chunks.push(chunk)
    report.result = await stream.result
  } else if (event === 'command.run' && Object.keys(input).every((field) => TYPED_FIELDS.includes(field))) {
    report.result = await session.runCommand(input.command as string, input.args as string, { core: answer as never })
  } else {
    report.result = await session.dispatch(event, input as never, { core: answer as never })
  }
}

function neutralAnswer(
  session: Session,
  event: string,
  input: Fields,
  context: CoreContext,
  memory: MemoryHost,
): unknown {
  const row = eventRow(event)
  if (row?.neutral) return row.neutral(input)
  const handler = memory.handlers[event]
  if (handler) return { value: handler(input, context) }
  if (event === 'ui.log') return { value: undefined }
  if (event === 'command.run') throw unansweredCommand(String(input.command), session.commands)
  throw new ModError('NO_IMPLEMENTATION', { message: `No hook answered ${event}. Give the host's answer as "core".` })
}

function noteRuns(runs: readonly HookRun[], report: EventReport): void {
  report.classicHooks?.push(...runs)
  report.failures.push(...failuresOf(runs, report.event))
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
