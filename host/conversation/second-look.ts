import { defined } from '../../runtime/base/data.js'
import { messageOf } from '../../runtime/base/errors.js'
import { textOfBlocks } from '../../runtime/contract/tool-results/rules.js'
import type { EventInput } from '../../runtime/contract/types.js'
import type { ConversationState, RowOptions } from './state.js'
import { type StoredMessage, textBlock } from './transcript.js'
import type { PromptOptions } from './types.js'

export type Submission = Pick<EventInput<'prompt.submit'>, 'text' | 'context' | 'origin' | 'attachments'>
/** `attachments` are those that the guards let in, if they were asked about any. */
export type Judged = Pick<Submission, 'text' | 'attachments'> | { drop: string }

const CONFLICT = 'A guard changed the prompt again after the other guards had judged it.'

/** Has the guards alone judge a prompt, and lets nothing enter. Gives the text that they would let in. */
export async function askPromptGuards(
  state: ConversationState,
  prompt: Submission,
  signal?: AbortSignal,
): Promise<Judged> {
  const { session } = state
  const options = { signal, heardBy: 'guards' as const }
  let passed: Submission | undefined
  try {
    const core = (e: Submission): { text: string } => ({ text: (passed = e).text })
    const { drop } = await session.dispatch('prompt.submit', defined(prompt), { ...options, core })
    if (drop !== undefined || passed === undefined) return { drop: drop ?? 'A guard answered the prompt itself.' }
    const { text, attachments = [] } = passed
    // Not `fireHook`, which would run the hooks of the settings once more.
    const input = { ...state.hookFields(), prompt: text }
    const hooks = await session.dispatch('classic.UserPromptSubmit', input, { ...options, core: () => ({}) })
    const isBlocked = hooks.block !== undefined || hooks.preventContinuation
    if (isBlocked) return { drop: hooks.block ?? hooks.stopReason ?? 'A guard blocked the prompt.' }
    return prompt.attachments ? { text, attachments } : { text }
  } catch (error) {
    return { drop: messageOf(error) }
  }
}

/** For a prompt whose row `session.append` has changed: a text that the guards of both events let in. */
export async function judgeChangedRow(
  state: ConversationState,
  row: StoredMessage,
  place: RowOptions,
): Promise<Judged> {
  const text = textOfBlocks(row.content)
  const judged = await askPromptGuards(state, { text, origin: place.origin }, place.signal)
  if ('drop' in judged || judged.text === text) return judged
  const stored = await state.review({ ...row, content: [textBlock(judged.text)] }, { ...place, heardBy: 'guards' })
  if ('withheld' in stored) return { drop: stored.withheld }
  return textOfBlocks(stored.content) === judged.text ? judged : { drop: CONFLICT }
}

/**
 * For a message that starts no turn, such as one of the user from before this conversation. Guards judge it as a prompt.
 * Other mods hear only its row, so that they can mask it and do not take it for a new turn.
 */
export function judgeOldMessage(
  state: ConversationState,
  text: string,
  { signal, attachments, origin }: PromptOptions,
): Promise<Judged> {
  const place = { door: 'prompt', origin: origin ?? { kind: 'composer' }, signal }
  return judgePromptAndRow(state, { text, attachments, origin }, place)
}

/** Has a text judged as a prompt and then as a row, and stores nothing. */
export async function judgePromptAndRow(
  state: ConversationState,
  prompt: Submission,
  place: RowOptions,
): Promise<Judged> {
  const judged: Judged = state.hasGuards ? await askPromptGuards(state, prompt, place.signal) : { text: prompt.text }
  if ('drop' in judged) return judged
  const row = await state.review({ type: 'user', role: 'user', content: [textBlock(judged.text)] }, place)
  if ('withheld' in row) return { drop: row.withheld }
  const stored = textOfBlocks(row.content)
  const last = state.hasGuards && stored !== judged.text ? await judgeChangedRow(state, row, place) : { text: stored }
  return 'drop' in last ? last : { ...judged, text: last.text }
}
