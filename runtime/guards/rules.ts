import type { Fields } from '../contract/rows/row.js'

/** How a guard's word counts on one event. */
export interface GuardRule {
  /**
   * - `run`: the core runs a tool, and the answer is the tool's output.
   * - `entry`: the core lets text into the conversation, and the answer says which.
   * - `verdict`: the answer decides whether something may happen.
   * - `review`: the event holds a tool's output, and the answer may replace it.
   */
  kind: 'run' | 'entry' | 'verdict' | 'review'
  isRefusal(answer: Fields): boolean
  /** Whether the answer leaves the decision to the person. */
  isAsk?(answer: Fields): boolean
  /** For `entry`: the fields of the event and of its answer that enter. */
  entering?: readonly string[]
}

const has =
  (field: string) =>
  (answer: Fields): boolean =>
    typeof answer[field] === 'string'

const RUN: GuardRule = { kind: 'run', isRefusal: has('deny') }
const REVIEW: GuardRule = { kind: 'review', isRefusal: () => false }
const DECISION: GuardRule = {
  kind: 'verdict',
  isRefusal: ({ decision }) => decision === 'deny',
  isAsk: ({ decision }) => decision === 'ask',
}
const BLOCK: GuardRule = {
  kind: 'verdict',
  isRefusal: (answer) => has('block')(answer) || answer.preventContinuation === true,
}

/** The events on the way of a tool call or a prompt. On any other, a guard only fails closed. */
export const GUARD_RULES: ReadonlyMap<string, GuardRule> = new Map([
  ['tool.call', RUN],
  ['classic.PreToolUse', { kind: 'verdict', isRefusal: has('deny'), isAsk: has('ask') }],
  ['tool.check', DECISION],
  ['tool.judge', DECISION],
  [
    'classic.PermissionRequest',
    {
      kind: 'verdict',
      isRefusal: (answer) => (answer.decision as Fields | undefined)?.behavior === 'deny' || BLOCK.isRefusal(answer),
    },
  ],
  ['tool.run', RUN],
  ['classic.PostToolUse', REVIEW],
  ['classic.PostToolUseFailure', REVIEW],
  ['prompt.submit', { kind: 'entry', isRefusal: has('drop'), entering: ['text', 'context'] }],
  ['classic.UserPromptSubmit', BLOCK],
  ['classic.UserPromptExpansion', BLOCK],
  ['session.append', { kind: 'entry', isRefusal: has('deny'), entering: ['message'] }],
])
