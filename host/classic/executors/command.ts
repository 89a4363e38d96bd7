import { stripVTControlCharacters } from 'node:util'
import { isRecord } from '../../../runtime/base/equal.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { cut, parseJson, toJson } from '../../../runtime/base/data.js'
import { HOOK_EVENTS } from '../format/events.js'
import type { Execution } from '../format/hook.js'
import { readOutput, verdictOf, withSpecific, withVerdict } from '../format/output.js'
import type { CommandHook, HookOutput } from '../format/types.js'
import { commandEnv, foldersOf } from './environment.js'
import { type HookExit, type Launch, runDetached, runInGroup } from './process-group.js'
import { argvOf } from './shell.js'

const BLOCKING_EXIT = 2
const EXCERPT_CHARS = 500
const VERDICT_FIELD = /"(decision|permissionDecision)"\s*:/

export async function runCommand(command: CommandHook, execution: Execution): Promise<object> {
  const { cwd, signal, limits, leaving } = execution
  const launch: Launch = {
    argv: argvOf(command, foldersOf(execution)),
    env: commandEnv(execution, command.env),
    stdin: `${toJson(execution.input)}\n`,
    cwd,
    signal,
    limits,
  }
  if (!leaving) return readExit(await runInGroup(launch), execution)
  await runDetached(launch, execution.hook.timeoutMs, leaving)
  return {}
}

function readExit(exit: HookExit, execution: Execution): object {
  const { event, hook } = execution
  const stdout = exit.stdout.trim()
  const stderr = exit.stderr.trim()
  const canBlock = event !== 'PermissionRequest' || hook.source.dialect.exitTwoDeniesPermission
  if (exit.status === BLOCKING_EXIT && canBlock) return blocking(stdout, stderr, execution)
  const text = stripVTControlCharacters(stdout || stderr)
  const printed = objectIn(text)
  if (printed) return printed
  if (exit.status !== 0) throw new Error(`it ended with ${exit.status}. ${cut(stderr || stdout, EXCERPT_CHARS)}`.trim())
  if (text.startsWith('{')) throw new Error(`it printed broken JSON: ${cut(text, EXCERPT_CHARS)}`)
  if (!text) return {}
  const { plainTextIs } = HOOK_EVENTS[event]
  if (!plainTextIs && VERDICT_FIELD.test(text)) throw new Error('it printed other text beside its JSON. Log to stderr.')
  return plainTextIs && stdout ? withSpecific(event, {}, { [plainTextIs]: text }) : { systemMessage: text }
}

/** Exit 2 blocks whatever was printed. Guards put their reason on either stream, as text or as JSON. */
function blocking(stdout: string, stderr: string, { event, hook }: Execution): HookOutput {
  const onStderr = objectIn(stderr)
  const printed = onStderr ?? objectIn(stdout)
  const { output } = readOutput(printed ?? {})
  const verdict = verdictOf(event, output)
  const stated = verdict ? verdict.decision === 'deny' && verdict.reason : output.reason
  const plain = (!onStderr && stderr) || (!printed && stdout)
  const reason = stated || stripVTControlCharacters(plain || `Blocked by the hook "${hook.label}".`)
  return withVerdict(event, { ...output, decision: 'block' }, { decision: 'deny', reason })
}

/** A JSON object, even one that was encoded twice. */
function objectIn(text: string): Fields | undefined {
  const once = parseJson(text)
  const value = typeof once === 'string' ? parseJson(once) : once
  return isRecord(value) ? value : undefined
}
