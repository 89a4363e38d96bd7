import { fieldOf, isRecord, isSameData } from '../base/equal.js'
import { withPinsKept } from './pins.js'
import { describeIssues } from './rows/issues.js'
import { Refusal, type AnswerContext, type EventRow, type Fields } from './rows/row.js'

/** Checks what a host dispatches, after the row's `fill`. */
export function checkInput(row: EventRow, input: unknown): void {
  const { error } = row.input.safeParse(input)
  if (error) throw new Refusal(describeIssues(error.issues))
}

/** Checks what a hook handed to `next`, and returns the event to pass on: `given` itself, unless that needs mending. */
export function checkRewrite(
  row: EventRow,
  given: unknown,
  received: Fields,
  alsoPinned: readonly string[] = [],
): Fields {
  if (!isRecord(given)) throw new Refusal('next() passed an argument that is not an event object')
  const passed = withPinsKept({ pinned: row.pinned, demanded: row.demanded, alsoPinned }, given, received)
  checkChangedFields(row, passed, received)
  return row.rewrite ? (row.rewrite(passed, received) as Fields) : passed
}

/** A hook answers for what it changed, not for what the raiser of the event got wrong or left out. */
function checkChangedFields(row: EventRow, passed: Fields, received: Fields): void {
  const { error } = row.input.safeParse(passed)
  if (!error) return
  const wereWrong = new Set(row.input.safeParse(received).error?.issues.map(({ path }) => path.join('.')))
  const issue = error.issues.find(
    ({ path }) => !wereWrong.has(path.join('.')) || !isSameData(valueAt(passed, path), valueAt(received, path)),
  )
  if (issue) throw new Refusal(`next() passed an argument with an invalid ${describeIssues([issue])}`)
}

function valueAt(fields: Fields, path: readonly PropertyKey[]): unknown {
  return path.reduce<unknown>((value, key) => Reflect.get(Object(value), key), fields)
}

/** Checks a hook's answer, and returns the result to pass up. */
export function checkAnswer(
  row: EventRow,
  answer: unknown,
  context: AnswerContext<unknown, unknown>,
  refusedFields: readonly string[] = [],
): unknown {
  if (answer === undefined) throw new Refusal('returned no result')
  const refused = isRecord(answer) ? refusedFields.find((field) => fieldOf(answer, field) !== undefined) : undefined
  if (refused) throw new Refusal(`returned ${refused}, which this profile does not support`)
  const { data, error } = row.result.safeParse(answer)
  if (!error) return row.settle ? row.settle(data, context) : data
  if (isOnlyWrongInEchoes(row, answer, error.issues, context)) return row.settle ? row.settle(answer, context) : answer
  const isAboutAField = error.issues[0]?.path.length !== 0
  if (isAboutAField) throw new Refusal(`returned an invalid ${describeIssues(error.issues)}`)
  if (isRecord(answer)) throw new Refusal(`returned ${describeIssues(error.issues)}`)
  throw new Refusal('returned something that is not a result object')
}

/** A result that repeats fields of its event is not to blame where the event's raiser left them out, as a test may. */
function isOnlyWrongInEchoes(
  { echoed = [] }: EventRow,
  answer: unknown,
  issues: readonly { path: readonly PropertyKey[] }[],
  { input, below }: AnswerContext<unknown, unknown>,
): boolean {
  if (!isRecord(answer)) return false
  const isEcho = (field: string): boolean =>
    [input, ...below].some((source) => isRecord(source) && isSameData(fieldOf(answer, field), fieldOf(source, field)))
  return issues.every(({ path: [field] }) => typeof field === 'string' && echoed.includes(field) && isEcho(field))
}

/** Checks what a streaming hook yielded, and returns the chunk to pass up. */
export function checkChunk(row: EventRow, chunk: unknown): unknown {
  if (!row.chunk) return chunk
  const { data, error } = row.chunk.safeParse(chunk)
  if (error) throw new Refusal(`yielded a malformed chunk: ${describeIssues(error.issues)}`)
  return data
}
