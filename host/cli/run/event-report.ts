import { isRecord } from '../../../runtime/base/equal.js'
import type { Failure, Log, Trace } from '../../../runtime/contract/reports.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { HookRun } from '../../classic/format/types.js'
import type { HostCall } from './memory-host.js'
import { showTree } from './show-tree.js'
import { dataText, showFailure, showLog } from '../../terminal/reports.js'
import type { Terminal } from '../../terminal/terminal.js'
import { showTrace } from '../../terminal/trace-tree.js'

/** What mods did besides answering. */
export interface Activity {
  logs: Log[]
  failures: Failure[]
  calls?: HostCall[]
  trace?: Trace[]
}

/** What became of one event of the file. As JSON, it is that event's line of output. */
export interface EventReport extends Activity {
  event: string
  result?: unknown
  error?: { code: string; message: string }
  /** Of a tool call: what the model would read. */
  text?: string
  /** After a press, an input or a selection: what the site shows now. */
  tree?: unknown
  reached: Fields[]
  chunks?: unknown[]
  /** With `--trace`: each classic hook that matched. */
  classicHooks?: HookRun[]
  /** From the hooks around a tool call: text for the model, text for the person, and a request to end the turn. */
  context?: string[]
  systemMessages?: string[]
  halt?: { reason?: string }
}

const INDENT = '  '

export async function showReport(terminal: Terminal, report: EventReport, input: Fields): Promise<void> {
  const { event, result, error, reached, chunks = [], context = [], systemMessages = [], halt } = report
  const subject = [
    input.command && event === 'command.run' ? `/${input.command}` : undefined,
    input.tool,
    input.tool_name,
    input.component,
  ]
  terminal.line(['bold', event], ' ', subject.find((name) => typeof name === 'string') ?? '')
  const row = (label: string, value: unknown): void =>
    terminal.line(INDENT, ['dim', `${label} `], dataText(terminal, value))
  for (const chunk of chunks) row('chunk', chunk)
  for (const arrived of reached) row('reached', arrived)
  showActivity(terminal, report, INDENT)
  for (const { hook, plugin, scope, status, decision, ms } of report.classicHooks ?? []) {
    const facts = [status, decision, `${ms.toFixed(1)} ms`].filter(Boolean).join(', ')
    terminal.line(INDENT, ['dim', 'hook '], ['cyan', plugin ?? `${scope} settings`], `: ${hook}`, [
      'dim',
      ` (${facts})`,
    ])
  }
  for (const text of context) row('context', text)
  for (const text of systemMessages) row('message', text)
  if (halt) row('halt', halt)

  if (error) terminal.line(INDENT, ['red', 'error'], `: ${error.message}`, ['dim', ` [${error.code}]`])
  else if (event === 'ui.render') await showTree(terminal, result, input)
  else if (isOnly(result, 'deny')) terminal.line(INDENT, ['red', 'denied '], result.deny)
  else if (isOnly(result, 'text')) terminal.line(INDENT, ['green', 'text '], result.text)
  else terminal.line(INDENT, ['green', 'result '], dataText(terminal, result))
  if (report.text !== undefined && !isOnly(result, 'deny'))
    terminal.line(INDENT, ['green', 'model reads '], report.text)
  if (report.tree !== undefined) await showTree(terminal, report.tree, input)
}

export function showActivity(
  terminal: Terminal,
  { logs, failures, calls = [], trace = [] }: Activity,
  indent: string,
): void {
  for (const log of logs) showLog(terminal, log, indent)
  for (const { plugin, call, input } of calls) {
    terminal.line(indent, ['dim', 'call '], ['cyan', plugin ?? 'a mod'], `: $.${call} ${dataText(terminal, input)}`)
  }
  for (const failure of failures) showFailure(terminal, failure, indent)
  for (const dispatch of trace) showTrace(terminal, dispatch, indent)
}

function isOnly<Key extends string>(result: unknown, key: Key): result is Record<Key, string> {
  return isRecord(result) && typeof result[key] === 'string' && Object.keys(result).length === 1
}
