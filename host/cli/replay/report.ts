import { counted, shortened } from '../../../runtime/base/data.js'
import { isRecord, isSameData } from '../../../runtime/base/equal.js'
import type { Question } from '../../base/tape.js'
import type { Ending } from '../../recording/format.js'
import { type Difference, type DifferenceKind, isOfOneSort } from '../../replay/differences.js'
import type { ReplayCounts } from '../../replay/replay.js'
import type { Terminal } from '../../terminal/terminal.js'

const VALUE_CHARS = 200
const CONTEXT_CHARS = 60
const SHOWN_QUESTIONS = 5

/** What the mods did, before "3 of 412 calls". */
const VERDICTS: Record<DifferenceKind, string> = {
  refused: 'would have refused',
  allowed: 'would not have refused',
  asked: 'would have asked the person about',
  rewritten: 'would have rewritten',
  changed: 'would have changed the outcome of',
  unrecorded: 'asked something that was not recorded in',
  omitted: 'would have left something undone in',
  failed: 'would have had',
}

/** The session's own questions, in a reader's words. */
const ASKED_OF: Record<string, string> = {
  execute: 'run the tool',
  validate: 'have the host check the arguments',
  approve: 'ask the person',
  permission: "ask the host's permission",
  hooks: 'run classic hooks',
  reader: 'stream',
}

/** Prints each difference as it is found, and keeps only their numbers. */
export class ReplayReport {
  readonly #stdout: Terminal
  readonly #asJson: boolean
  readonly #counts = new Map<DifferenceKind, { toolCalls: number; others: number; between: number }>()

  constructor(stdout: Terminal, asJson: boolean) {
    this.#stdout = stdout
    this.#asJson = asJson
  }

  get hasDifferences(): boolean {
    return this.#counts.size > 0
  }

  add(difference: Difference): void {
    const { kind, line, call, recorded, replayed, unrecorded, omitted, failure } = difference
    const count = this.#counts.get(kind) ?? { toolCalls: 0, others: 0, between: 0 }
    this.#counts.set(kind, count)
    count[!call ? 'between' : call.method === 'callTool' ? 'toolCalls' : 'others'] += failure?.times ?? 1
    const out = this.#stdout
    if (this.#asJson) return out.json(difference)

    const row = (label: string, text: string): void => out.line('  ', ['dim', label.padEnd(14)], text)
    const subject = failure ? [failure.plugin, failure.event].filter(Boolean).join(' on ') : subjectOf(call)
    out.line([kind === 'refused' || kind === 'failed' ? 'red' : 'yellow', kind], ` ${subject} `, [
      'dim',
      `(line ${line})`,
    ])
    if (failure) row('now', failure.message)
    if (recorded && kind !== 'rewritten') {
      const [then, now] = contrast(describe(recorded, replayed), replayed ? describe(replayed, recorded) : '')
      row('recorded', then)
      if (replayed) row('now', now)
      else if (unrecorded.length === 0) row('now', 'it had not ended when the recording did')
    }
    for (const question of unrecorded.slice(0, SHOWN_QUESTIONS))
      row('not recorded', describeQuestion(question, omitted))
    for (const question of omitted.slice(0, SHOWN_QUESTIONS))
      row(unrecorded.length > 0 ? 'in place of' : 'no longer', describeQuestion(question, unrecorded))
  }

  /** `tried` are the plugins whose folders were named. */
  sumUp({ calls, toolCalls }: ReplayCounts, tried: readonly string[]): void {
    const out = this.#stdout
    if (this.#asJson) {
      const totals = [...this.#counts].map(([kind, count]) => [kind, count.toolCalls + count.others + count.between])
      return out.json({ calls, toolCalls, differences: Object.fromEntries(totals) })
    }
    if (!this.hasDifferences)
      return out.line(
        ['green', 'No difference'],
        ` in ${counted(calls, 'call')}, with ${counted(toolCalls, 'tool call')} among them.`,
      )
    out.line()
    const who = tried.length === 1 ? tried[0] : 'The mods'
    for (const [kind, count] of this.#counts) {
      const amounts = [
        count.toolCalls > 0 && `${count.toolCalls} of ${counted(toolCalls, 'tool call')}`,
        count.others > 0 && `${count.others} of ${counted(Math.max(calls - toolCalls, count.others), 'other call')}`,
        count.between > 0 &&
          (kind === 'failed'
            ? counted(count.between, 'new failure')
            : `${counted(count.between, 'step')} between calls`),
      ]
      out.line(['bold', `${who} ${VERDICTS[kind]} ${amounts.filter(Boolean).join(' and ')}.`])
    }
  }
}

function short(value: unknown): string {
  return shortened(JSON.stringify(value) ?? '', VALUE_CHARS)
}

function subjectOf(call: Difference['call']): string {
  if (!call) return 'between calls'
  const { method, name, input } = call
  if (method === 'callTool') return `${name} ${short(Object(input).call?.input)}`
  const title =
    method === 'runCommand'
      ? `/${name}`
      : ['dispatch', 'stream', 'fireHook', 'stage'].includes(method)
        ? name
        : [method, name].filter(Boolean).join(' ')
  return `${title} ${short(input)}`.trimEnd()
}

/** Only what differs from the other ending. A tool's `answer` repeats its text. */
function describe({ value, error }: Ending, other: Ending = {}): string {
  if (error) return `error: ${error.message}`
  if (!isRecord(value)) return JSON.stringify(value) ?? 'nothing'
  const beside = isRecord(other.value) ? other.value : {}
  const { status, text } = value
  if (typeof status === 'string' && (status !== beside.status || text !== beside.text))
    return `${status} ${JSON.stringify(text)}`
  return JSON.stringify(
    Object.fromEntries(Object.entries(value).filter(([key, field]) => !isSameData(field, beside[key]))),
  )
}

/** Two long texts, each from shortly before the place where they part. */
function contrast(one: string, other: string): [string, string] {
  let shared = 0
  while (shared < one.length && one[shared] === other[shared]) shared += 1
  const from = (text: string): string =>
    shortened(shared > 2 * CONTEXT_CHARS ? `…${text.slice(shared - CONTEXT_CHARS)}` : text, VALUE_CHARS)
  return [from(one), from(other)]
}

/** A long one is shown from where it parts from its like among `others`. */
function describeQuestion(question: Question, others: readonly Question[]): string {
  const { name, by } = question
  const like = others.find((other) => isOfOneSort(other, question))
  const [shown] = contrast(inputOf(question), like ? inputOf(like) : '')
  if (by !== undefined) return `${by}: $.${name} ${shown}`
  return `${Object.hasOwn(ASKED_OF, name) ? ASKED_OF[name] : `pass ${name} to the host`}: ${shown}`
}

function inputOf({ by, input }: Question): string {
  const { tool, input: args }: { tool?: unknown; input?: unknown } = Object(input)
  const isToolCall = by === undefined && typeof tool === 'string' && args
  return isToolCall ? `${tool} ${JSON.stringify(args)}` : (JSON.stringify(input) ?? '')
}
