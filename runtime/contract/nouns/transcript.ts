import * as z from 'zod'
import { isSameData } from '../../base/equal.js'
import { event } from '../rows/define.js'
import { named } from '../rows/describe.js'
import { Refusal } from '../rows/row.js'
import {
  answerOr,
  block,
  fields,
  fromComposer,
  onlyTrue,
  optionalFlag,
  optionalText,
  record,
  source,
  type Block,
} from '../rows/shapes.js'

const toolUse = () =>
  named(
    'SessionToolUse',
    z.object({
      tool_use_id: z.string(),
      tool: z.string(),
      input: record(),
      result: z.unknown().optional(),
      text: optionalText(),
      isError: onlyTrue(),
      agentId: optionalText(),
      durationMs: z.number().optional(),
    }),
  )
const toolOutcome = () =>
  z.object({ tool_use_id: z.string(), text: z.string(), isError: z.boolean(), result: z.unknown().optional() })

/** A message of the conversation, as `session.compact` and `$.session.messages` show it. */
export const message = () =>
  named(
    'SessionMessage',
    fields({
      role: z.enum(['user', 'assistant']),
      text: z.string(),
      toolUses: z.array(record(toolUse)),
      toolResults: z.array(record(toolOutcome)).optional(),
      handle: z.unknown().optional(),
      uuid: optionalText(),
      name: optionalText(),
      data: z.unknown().optional(),
    }),
  )

export type Message = z.output<ReturnType<typeof message>>

const storedRow = () =>
  named(
    'SessionRow',
    fields({
      type: z.enum(['user', 'assistant', 'attachment', 'system']),
      name: optionalText(),
      role: z.enum(['user', 'assistant']).optional(),
      isMeta: optionalFlag(),
      content: z.array(block().refine(({ type, text }) => type !== 'text' || typeof text === 'string', 'needs a text')),
      data: z.unknown().optional(),
    }),
  )

type StoredRow = z.output<ReturnType<typeof storedRow>>

const ROW_IDENTITY = ['type', 'name', 'role', 'isMeta'] as const
const FREE_BLOCKS = new Set(['text', 'image', 'document'])

/** Text and media are the hook's. The model's API pairs or signs the other blocks, so they go back to their places. */
function restoreBlocks(given: readonly Block[], received: readonly Block[]): Block[] {
  const free = given.filter(({ type }) => FREE_BLOCKS.has(type))
  const results = new Map(given.filter(({ type }) => type === 'tool_result').map((it) => [it.tool_use_id, it]))
  let taken = 0
  const placed = received.flatMap((original) => {
    if (FREE_BLOCKS.has(original.type)) return free.slice(taken, ++taken)
    const edited = original.type === 'tool_result' ? results.get(original.tool_use_id) : undefined
    if (!edited) return [original]
    const { is_error: _wasError, ...identity } = original
    return [{ ...identity, content: edited.content, ...('is_error' in edited && { is_error: edited.is_error }) }]
  })
  return [...placed, ...free.slice(taken)]
}

function restoreRow(given: StoredRow, received: StoredRow): StoredRow {
  const changed = ROW_IDENTITY.find((field) => given[field] !== undefined && given[field] !== received[field])
  if (changed) throw new Refusal(`next() passed an argument with a changed message.${changed}`)
  const content = restoreBlocks(given.content, received.content)
  return { ...received, content, ...(given.data !== undefined && { data: given.data }) }
}

export const appendRow = () =>
  event({
    input: fields({
      message: storedRow(),
      door: z.string(),
      origin: source(),
      uuid: z.string(),
      agentId: optionalText(),
    }),
    rewritable: ['message'],
    rewrite: (given, received) => ({ ...given, message: restoreRow(given.message, received.message) }),
    defaults: { door: () => 'prompt', origin: fromComposer, uuid: () => crypto.randomUUID() },
    result: answerOr('deny', 'message', fields({ message: storedRow(), uuid: z.string() })),
    echoed: ['message', 'uuid'],
    settle: (answer, { input, below }) => {
      if (below.some((stored) => isSameData(stored, answer))) return answer
      if (answer.deny === undefined) throw new Refusal('returned a row other than the one that next() stored')
      if (input.door !== 'note')
        throw new Refusal(`returned a deny for a ${input.door} row; only a note can be refused`)
      if (below.length > 0) throw new Refusal('returned a deny after next() had stored the row')
      return answer
    },
    neutral: ({ message: stored, uuid }) => ({ message: stored, uuid }),
    refuse: (deny) => ({ deny }),
    grant: 'session',
  })
