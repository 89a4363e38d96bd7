import { stripVTControlCharacters } from 'node:util'
import { cut, parseJson } from '../../../runtime/base/data.js'
import { isRecord } from '../../../runtime/base/equal.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { ProgramOutput } from '../../system/process.js'
import { HOOK_EVENTS } from '../format/events.js'
import type { HookCall } from '../format/hook.js'
import { readOutput, verdictOf, withSpecific, withVerdict } from '../format/output.js'
import type { HookOutput } from '../format/types.js'

const BLOCKING_EXIT = 2
const EXCERPT_CHARS = 500
const ANSWER_FIELD = /"(decision|permissionDecision|hookSpecificOutput|continue|systemMessage|additionalContext)"\s*:/
const NOISE = 'printed other text beside its JSON, so that is not read as an answer. Log to stderr.'

/** What a command has answered by its exit code and its output. Throws if that is a failure. */
export function readAnswer(output: ProgramOutput, call: HookCall): object {
  const { event, hook, limits, warn } = call
  const { dialect } = hook.source
  const stdout = stripVTControlCharacters(output.stdout).trim()
  const stderr = stripVTControlCharacters(output.stderr).trim()
  const isBlocking = output.code === BLOCKING_EXIT && (event !== 'PermissionRequest' || dialect.exitTwoDeniesPermission)
  const text = stdout || (dialect.readsStderr ? stderr : '')
  if (output.isStdoutTruncated || (output.isStderrTruncated && (isBlocking || text === stderr))) {
    const excess = `printed more than limits.hookOutputBytes (${limits.hookOutputBytes})`
    if (!isBlocking && text.startsWith('{')) throw new Error(`it ${excess}.`)
    warn('HOOK_OUTPUT_CUT', `${excess}. The rest is lost.`)
  }
  if (isBlocking) return blocking(stdout, stderr, call)
  const printed = objectIn(text)
  if (output.code !== 0 && (!printed || hook.failureBlocks)) {
    throw new Error(`it ended with ${output.code ?? output.signal}. ${cut(stderr || stdout, EXCERPT_CHARS)}`.trim())
  }
  if (printed) return printed
  if (text.startsWith('{') && (dialect.readsStderr || isMeantAsJson(text))) {
    throw new Error(`it printed broken JSON: ${cut(text, EXCERPT_CHARS)}`)
  }
  const { plainTextIs } = HOOK_EVENTS[event]
  if (ANSWER_FIELD.test(text)) {
    if (!plainTextIs) throw new Error(`it ${NOISE}`)
    warn('HOOK_OUTPUT_INVALID', NOISE)
  }
  if (!text) return {}
  if (!plainTextIs || !stdout) return { systemMessage: text }
  // Tools such as git print their own lines before the script prints the path.
  const value = plainTextIs === 'worktreePath' ? text.slice(text.lastIndexOf('\n') + 1).trim() : text
  return withSpecific(event, {}, { [plainTextIs]: value })
}

/** To Claude Code, `{branch} main` is plain text, and so is a log with one JSON value on each line. */
function isMeantAsJson(text: string): boolean {
  return text.endsWith('}') && text.split('\n').some((line) => parseJson(line) === undefined)
}

/** Exit 2 blocks whatever was printed. Guards put their reason on either stream, as text or as JSON. */
function blocking(stdout: string, stderr: string, { event, hook }: HookCall): HookOutput {
  const [onStdout, onStderr] = [objectIn(stdout), objectIn(stderr)]
  const { readsStderr } = hook.source.dialect
  const { output } = readOutput((readsStderr ? (onStderr ?? onStdout) : onStdout) ?? {})
  const reasonIn = (given: HookOutput): string | false | undefined => {
    const verdict = verdictOf(event, given)
    return verdict ? verdict.decision === 'deny' && verdict.reason : given.reason
  }
  const stated = reasonIn(output) || reasonIn(readOutput(onStderr ?? {}).output)
  const plain = (!(readsStderr && onStderr) && stderr) || (!onStdout && !onStderr && stdout)
  const reason = stated || plain || `Blocked by the hook "${hook.label}".`
  return withVerdict(event, { ...output, decision: 'block' }, { decision: 'deny', reason })
}

/** A JSON object, even one that was encoded twice. */
function objectIn(text: string): Fields | undefined {
  const once = parseJson(text)
  const value = typeof once === 'string' ? parseJson(once) : once
  return isRecord(value) ? value : undefined
}
