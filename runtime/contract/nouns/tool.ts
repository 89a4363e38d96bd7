import * as z from 'zod'
import { isSameData } from '../../base/equal.js'
import { event, getter, method, op, sends, takesNothing } from '../rows/define.js'
import { named } from '../rows/describe.js'
import type { AnswerContext, EventEntries, Fields } from '../rows/row.js'
import { demandContextKept } from '../rows/rules.js'
import {
  answerOr,
  block,
  builtIn,
  denied,
  fields,
  modelContext,
  newToolUseId,
  nonBlank,
  nonEmpty,
  optionalFlag,
  optionalText,
  plainName,
  provider,
  record,
  toolUseIdFor,
  typed,
} from '../rows/shapes.js'

const RESULT_BLOCKS = 100
const RESULT_IMAGES = 15
const SOURCES_CHARS = 256 * 1024

/** The keys of a tool call that are not the tool's arguments. */
export const CALL_IDENTITY = ['tool', 'tool_use_id', 'agentId', 'consent', '$shadowed']

export const toolCall = () =>
  z.looseObject({
    tool: nonEmpty(),
    tool_use_id: z.string(),
    agentId: optionalText(),
    requestMeta: z.strictObject({ 'anthropic/sources': z.string().max(SOURCES_CHARS).optional() }).optional(),
  })

// Failing a hook over a mistyped extra would let through the very result that it meant to replace.
const toolAnswer = () =>
  fields({
    result: z.unknown(),
    context: modelContext(),
    ref: z.number().optional(),
    text: optionalText().catch(undefined),
    isAbridged: optionalFlag().catch(undefined),
    isError: optionalFlag().catch(undefined),
    isReadOnly: optionalFlag().catch(undefined),
  })

export const toolResult = () => z.union([toolAnswer(), denied()])

/**
 * Context from beneath must stay. `isReadOnly` holds only for a result that the tool gave, or a built-in plugin (such as
 * a test's stub) in its place.
 */
function settleCall<Result extends { deny?: string; result?: unknown; context?: string[]; isReadOnly?: boolean }>(
  answer: Result,
  { below, tier }: Pick<AnswerContext<unknown, Result>, 'below' | 'tier'>,
): Result {
  if (answer.deny !== undefined) return answer
  demandContextKept(answer, below)
  const vouches = ({ isReadOnly, result }: Result): boolean => isReadOnly === true && isSameData(result, answer.result)
  if (!answer.isReadOnly || tier === 'builtin' || below.some(vouches)) return answer
  const { isReadOnly: _claimed, ...unvouched } = answer
  return unvouched as Result
}

const question = () =>
  fields({
    tool: nonEmpty(),
    input: record(),
    tool_use_id: optionalText(),
    agentId: optionalText(),
    ceiling: optionalText(),
    isReadOnly: optionalFlag(),
    approver: z.enum(['host', 'person']).optional(),
    isCeilingUnread: optionalFlag(),
    op: optionalText(),
  })

const verdict = () =>
  z.object({
    decision: z.enum(['allow', 'ask', 'deny']),
    reason: optionalText(),
    rule: optionalText(),
    hook: optionalText(),
    setting: optionalText(),
    ceiling: typed(z.string).optional(),
    plugin: typed(z.string).optional(),
  })

type Verdict = z.output<ReturnType<typeof verdict>>

/** `ceiling` and `plugin` are the engine's. `plugin` names the installed mod that came to one of these decisions. */
function attributes(...decisions: Verdict['decision'][]) {
  return (
    { ceiling: _ceiling, plugin: _plugin, ...answer }: Verdict,
    { input, below, plugin, tier }: AnswerContext<{ ceiling?: string }, Verdict>,
  ): Verdict => {
    const beneath = below.at(-1)
    const ownName = decisions.includes(answer.decision) && tier !== 'builtin' ? plugin : undefined
    const author = beneath?.decision === answer.decision ? beneath.plugin : ownName
    return { ...answer, ...(input.ceiling && { ceiling: input.ceiling }), ...(author && { plugin: author }) }
  }
}

const trait = () =>
  optionalFlag()
    .transform((isSet) => isSet || undefined)
    .optional()

const toolSpec = () =>
  z.object({
    name: plainName(),
    description: nonBlank(),
    inputSchema: record().default(() => ({ type: 'object' })),
    isDeferred: optionalFlag(),
    isReadOnly: trait(),
    isConcurrencySafe: trait(),
    isDestructive: trait(),
    runsCode: trait(),
    searchHint: z.string().max(256).optional(),
    whenToUse: z.string().max(400).optional(),
    title: z.string().max(64).optional(),
  })

export const TOOL_EVENTS = {
  'tool.call': {
    about: 'A tool is about to run. Its arguments are fields of the event, beside `tool`.',
    isRaisable: true,
    holdsTurn: true,
    queue: 'attempts',
    build: () =>
      event({
        input: toolCall(),
        pinned: CALL_IDENTITY,
        demanded: ['tool', 'tool_use_id'],
        defaults: { tool_use_id: newToolUseId },
        result: answerOr('deny', 'result', toolAnswer()),
        settle: settleCall,
        neutral: () => ({ result: null }),
        refuse: (deny) => ({ deny }),
        grant: 'tools',
      }),
  },
  'tool.run': {
    about: 'A tool call has been allowed and is about to be carried out. No wildcard hears it.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: toolCall(),
        pinned: { except: [] },
        demanded: ['tool', 'tool_use_id'],
        defaults: { tool_use_id: newToolUseId },
        result: answerOr(
          'deny',
          'result',
          toolAnswer().extend({
            content: z
              .array(block())
              .max(RESULT_BLOCKS)
              .refine(
                (blocks) => blocks.every(({ type }) => type === 'text' || type === 'image'),
                'takes text and images',
              )
              .refine(
                (blocks) => blocks.filter(({ type }) => type === 'image').length <= RESULT_IMAGES,
                `takes at most ${RESULT_IMAGES} images`,
              )
              .optional(),
            isEnd: optionalFlag(),
          }),
        ),
        settle: settleCall,
        repeat: () => ({ deny: 'The call has already run: a tool.run hook runs it once.' }),
        neutral: () => ({ result: null }),
        refuse: (deny) => ({ deny }),
      }),
  },
  'tool.check': {
    about: 'It is being decided whether a tool call is allowed, needs a question or is denied.',
    isRaisable: true,
    build: () =>
      event({
        input: question(),
        defaults: { input: () => ({}) },
        result: verdict(),
        settle: attributes('ask'),
        neutral: () => ({ decision: 'allow' as const }),
        refuse: (reason) => ({ decision: 'deny' as const, reason }),
        grant: 'tools',
      }),
  },
  'tool.judge': {
    about: 'A question about a tool call may be settled before a classifier or the person sees it.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: question().extend({ tool_use_id: z.string() }),
        defaults: { input: () => ({}), tool_use_id: newToolUseId },
        result: verdict(),
        settle: attributes('ask', 'deny'),
        // With no classifier to consult, the question stays open.
        neutral: () => ({ decision: 'ask' as const }),
        refuse: (reason) => ({ decision: 'deny' as const, reason }),
      }),
  },
  'tool.describe': {
    about: "A tool's description is about to be given to the model.",
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: fields({
          tool: nonEmpty(),
          description: z.string(),
          isDeferred: optionalFlag(),
          provider: provider(),
          mcpServer: record(() =>
            z.object({ type: z.string(), origin: optionalText(), connectorId: optionalText() }),
          ).optional(),
        }),
        rewritable: ['description', 'isDeferred'],
        defaults: { provider: builtIn },
        result: fields({ description: z.string(), isDeferred: optionalFlag(), breakPromptCache: optionalFlag() }),
        settle: (answer, { below }) => {
          const isDeferred = answer.isDeferred ?? below.at(-1)?.isDeferred
          return isDeferred === undefined ? answer : { ...answer, isDeferred }
        },
        neutral: ({ description, isDeferred }) => ({ description, ...(isDeferred && { isDeferred }) }),
      }),
  },
  'tool.offer': {
    about: 'A tool is about to be offered to the model, and may be withheld.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: fields({
          tool: nonEmpty(),
          provider: provider(),
          for: z.enum(['list', 'call']),
          agentId: optionalText(),
          subagentType: optionalText(),
        }),
        defaults: { provider: builtIn, for: () => 'list' },
        result: fields({ isOffered: z.boolean(), breakPromptCache: optionalFlag() }),
        neutral: () => ({ isOffered: true }),
        refuse: () => ({ isOffered: false }),
      }),
  },
  'tool.register': {
    about: 'Declares a tool, named `mcp__<plugin>__<name>`, which the mod then answers in a `tool.call` hook.',
    build: () => op({ input: toolSpec(), value: typed(() => z.object({ tool: z.string() })) }),
  },
  'tool.list': {
    about: 'Lists the tools that the model has.',
    build: () =>
      getter(() =>
        z.array(
          named(
            'ToolInfo',
            z.object({ name: z.string(), description: z.string(), mcp: z.boolean(), registeredBy: optionalText() }),
          ),
        ),
      ),
  },
} satisfies EventEntries

export const TOOL_METHODS = {
  'tool.call': () =>
    method({
      about: "Runs a tool, past the same hooks and permissions as a call of the model's.",
      namesTool: true,
      takes: {
        call: record((): z.ZodType<Fields> => z.looseObject({ tool: z.string() })).refine(
          ({ tool }) => typeof tool === 'string' && tool !== '',
          'must name a tool',
        ),
      },
      pack: ({ call }, caller) => ({
        ...call,
        tool_use_id: toolUseIdFor(caller),
        agentId: undefined,
        $shadowed: undefined,
      }),
    }),
  'tool.check': () =>
    sends(z.object({ tool: nonEmpty(), input: record() }), {
      about: 'Asks whether a tool call would be allowed, without running it.',
      namesTool: true,
    }),
  'tool.register': () => sends(toolSpec()),
  'tool.list': takesNothing,
}
