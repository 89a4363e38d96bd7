import { isRecord } from '../base/equal.js'
import { ModError } from '../base/errors.js'
import { wellFormed } from '../base/text.js'
import type { Fields } from '../contract/rows/row.js'

/*
 * What mods send to the host may end up in a request to a model, so it leaves the worker as well-formed Unicode. The
 * exceptions are data that must arrive exactly as it was: a tool's arguments and result, and stored values.
 */

const EXACT_INPUT = /^(tool\.(call|run|check|judge)$|classic\.|store\.)/
const EXACT_RESULT = /^tool\.(call|run)$/

/** The host escapes each `<` and `>` of a context, one by one. */
const MAX_BRACKETS = 250_000

export function inputForHost(event: string, input: Fields): Fields {
  return EXACT_INPUT.test(event) ? input : wellFormed(input)
}

export function resultForHost(event: string, answer: unknown): unknown {
  if (isRecord(answer)) for (const field of ['context', 'additionalContext', 'block']) demandFewBrackets(answer[field])
  if (!EXACT_RESULT.test(event) || !isRecord(answer) || answer.deny !== undefined) return wellFormed(answer)
  return answer.context === undefined ? answer : { ...answer, context: wellFormed(answer.context) }
}

function demandFewBrackets(context: unknown): void {
  if (context === undefined) return
  const text = [context]
    .flat()
    .filter((part) => typeof part === 'string')
    .join('')
  if (text.length <= MAX_BRACKETS || text.length - text.replace(/[<>]+/g, '').length <= MAX_BRACKETS) return
  throw new ModError('PAYLOAD_TOO_LARGE', { message: `a mod's context has more than ${MAX_BRACKETS} angle brackets` })
}
