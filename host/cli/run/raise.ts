import { ModError, messageOf } from '../../../runtime/base/errors.js'
import type { Failure } from '../../../runtime/contract/reports.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { eventRow } from '../../../runtime/contract/table.js'
import type { EventInput, EventName } from '../../../runtime/contract/types.js'
import type { HookEventName, HookInput, HookRun } from '../../classic/format/types.js'
import { argumentsOf, toolEventOf } from '../../base/tool-event.js'
import type { ToolOutput } from '../../gate/types.js'
import type { ToolCall } from '../../base/tool-event.js'
import { newToolUseId } from '../../../runtime/contract/rows/shapes.js'
import type { ModSession } from '../../session/mod-session.js'
import type { CoreFunction } from '../../session/options.js'
import type { DrawnSites } from './drawn-sites.js'
import { readResultOf } from './model-text.js'
import { unansweredCommand } from '../../plugins/registry.js'
import type { CallContext, CoreContext } from '../../base/calls.js'
import { asCore } from '../../session/call-context.js'
import type { FileEvent } from './event-file.js'
import type { EventReport } from './event-report.js'
import type { MemoryHost } from './memory-host.js'

/** A command with no other fields is run as a user types it, so that aliases work. */
const TYPED_FIELDS = ['command', 'args']

interface Harness {
  memory: MemoryHost
  sites: DrawnSites
}

/** Runs one event of the file through the session, and fills in its report. */
export async function raise(
  session: ModSession,
  given: FileEvent,
  report: EventReport,
  { memory, sites }: Harness,
): Promise<void> {
  try {
    const acted = given.core === undefined ? await sites.act(given.event, given.input) : undefined
    if (acted) Object.assign(report, acted)
    else if (given.isClassic) await fireHook(session, given, report)
    else if (given.event === 'tool.call') await callTool(session, given, report, memory)
    else if (given.event === 'ui.render')
      await dispatch(session, { ...given, input: await sites.render(given.input) }, report, memory)
    else await dispatch(session, given, report, memory)
  } catch (error) {
    report.error = errorOf(error, 'DISPATCH_FAILED')
  }
}

export function errorOf(error: unknown, otherwise: string): { code: string; message: string } {
  return { code: error instanceof ModError ? error.code : otherwise, message: messageOf(error) }
}

async function fireHook(session: ModSession, { event, input }: FileEvent, report: EventReport): Promise<void> {
  const { output, runs } = await session.fireHook(event as HookEventName, input as HookInput)
  report.result = output
  noteRuns(runs, report)
}

async function callTool(
  session: ModSession,
  { input, core = { result: null } }: FileEvent,
  report: EventReport,
  { state }: MemoryHost,
): Promise<void> {
  const { tool, tool_use_id: id = newToolUseId(), agentId } = input
  const call = { tool, input: argumentsOf(input), id, agentId } as ToolCall & { id: string }
  await state.appendToolUse(call.id, call, call)
  const outcome = await session.callTool(call, {
    execute(arrived) {
      report.reached.push(toolEventOf(arrived))
      return core as ToolOutput
    },
  })
  const { answer, attempts, context, systemMessages, halt } = outcome
  const read = state.results
    ? readResultOf(call.tool, outcome)
    : { text: outcome.text, isError: outcome.status !== 'ok' }
  const { text } = await state.appendToolResult(call.id, call.tool, read, call)
  Object.assign(
    report,
    { result: answer, text, halt },
    context.length > 0 && { context },
    systemMessages.length > 0 && { systemMessages },
  )
  noteRuns(
    attempts.flatMap(({ hooks }) => hooks),
    report,
  )
}

async function dispatch(session: ModSession, given: FileEvent, report: EventReport, memory: MemoryHost): Promise<void> {
  const { chunks = [] } = given
  // The event file has checked the input and the core against the event's row, which the types cannot know.
  const event = given.event as EventName
  const input = given.input as EventInput<EventName>
  const answer = (arrived: Fields, context: CoreContext): unknown => {
    report.reached.push(arrived)
    return given.core === undefined ? neutralAnswer(session, event, arrived, context, memory) : given.core
  }
  async function* streamed(arrived: Fields, context: CoreContext): AsyncGenerator<unknown, unknown> {
    const result = answer(arrived, context)
    yield* chunks
    return result
  }
  if (eventRow(event)?.chunk) {
    const stream = session.stream(event, input, { core: streamed as CoreFunction<EventName> })
    report.chunks = []
    for await (const chunk of stream) report.chunks.push(chunk)
    report.result = await stream.result
  } else if (event === 'command.run' && Object.keys(input).every((field) => TYPED_FIELDS.includes(field))) {
    const { command, args } = input as EventInput<'command.run'>
    report.result = await session.runCommand(command, args, { core: answer as CoreFunction<'command.run'> })
  } else {
    report.result = await session.dispatch(event, input, { core: answer as CoreFunction<EventName> })
  }
}

function neutralAnswer(
  session: ModSession,
  event: string,
  input: Fields,
  context: CoreContext,
  memory: MemoryHost,
): unknown {
  const row = eventRow(event)
  if (row?.neutral) return row.neutral(input)
  const handler = memory.state.handlers[event as EventName]
  if (handler) return Promise.resolve(asCore(handler)(input, context as CallContext)).then((value) => ({ value }))
  if (event === 'ui.log') return { value: undefined }
  if (event === 'command.run') {
    return session
      .registrations()
      .then(({ commands }) => Promise.reject(unansweredCommand(String(input.command), commands)))
  }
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
