import { isRecord } from '../../runtime/base/equal.js'
import { methodRow } from '../../runtime/contract/table.js'
import type { HostCall, Question } from '../base/tape.js'
import type { Ending } from '../recording/format.js'

/** A mod is free to stop looking at something. */
const LOOKS = /\.(get|keys|read|list|exists|stat|ancestors|messages|usage|model|turns|info|repo|machine|surfaces?)$/

/**
 * - `refused`, `allowed`: the call is refused now and was not then, or the other way round.
 * - `asked`: the person would be asked, and was not then.
 * - `rewritten`: something else would reach the tool, the host or the reader of a stream.
 * - `changed`: it ends in another way.
 * - `unrecorded`: something is asked to which the recording has no answer.
 * - `omitted`: it ends as it did, but something is no longer done.
 * - `failed`: a hook fails that did not.
 */
export type DifferenceKind =
  | 'refused'
  | 'allowed'
  | 'asked'
  | 'rewritten'
  | 'changed'
  | 'unrecorded'
  | 'omitted'
  | 'failed'

export interface Difference {
  kind: DifferenceKind
  /** The line of the recording where the call, or the step, begins. */
  line: number
  /** Absent for what mods do between calls. */
  call?: Pick<HostCall, 'method' | 'name' | 'input'>
  recorded?: Ending
  /** Absent where it would depend on an answer that was not recorded. */
  replayed?: Ending
  unrecorded: Question[]
  omitted: Question[]
  /** The last failure of its kind, and how many more there are than in the recording. */
  failure?: { plugin: string; event: string | undefined; message: string; times: number }
}

export interface Comparison extends Omit<Difference, 'kind'> {
  endsAlike: boolean
}

export function differenceOf({ endsAlike, ...compared }: Comparison): Difference | undefined {
  const { line, call, recorded, replayed, unrecorded } = compared
  const omitted = compared.omitted.filter(({ name, by }) => by === undefined || !LOOKS.test(name))
  const replaced = compared.omitted.filter((then) => unrecorded.some((now) => isOfOneSort(then, now)))
  const unanswered = replaced.some(({ by }) => by === undefined) ? 'rewritten' : 'unrecorded'
  if (unrecorded.some(needsAnswer)) {
    const ownQuestions = unrecorded.filter(({ by }) => by === undefined).map(({ name }) => name)
    const getsFurther = isRefusal(recorded) && ownQuestions.length > 0 && replaced.length === 0
    const isAskedAnew = ownQuestions.includes('approve') && unanswered !== 'rewritten'
    const kind = isAskedAnew ? 'asked' : getsFurther ? 'allowed' : unanswered
    // All else that was left out follows from the missing answer.
    return { kind, line, call, recorded, unrecorded, omitted: replaced }
  }
  if (endsAlike) {
    if (unrecorded.length + omitted.length === 0) return undefined
    return { kind: unrecorded.length > 0 ? unanswered : 'omitted', line, call, unrecorded, omitted }
  }
  const [was, is] = [isRefusal(recorded), isRefusal(replayed)]
  const kind = was === is || !replayed || replayed.error ? 'changed' : is ? 'refused' : 'allowed'
  return { kind, line, call, recorded, replayed, unrecorded, omitted: [] }
}

export function isOfOneSort(one: Question, other: Question): boolean {
  return one.name === other.name && one.by === other.by
}

/** Whether anything waits for the answer. Nothing does for a toast, say. */
export function needsAnswer({ name, by }: Question): boolean {
  return name !== 'reader' && (by === undefined || methodRow(name)?.kind !== 'void')
}

function isRefusal({ value }: Ending = {}): boolean {
  if (!isRecord(value)) return false
  const { status, isBlocked, decision, deny, drop } = value
  return status === 'denied' || isBlocked === true || decision === 'deny' || (deny ?? drop) !== undefined
}
