import * as z from 'zod'
import { event, getter, method, op, sends, takesNothing } from '../rows/define.js'
import { named, usual } from '../rows/describe.js'
import type { EventEntries } from '../rows/row.js'
import { refusalComesFirst } from '../rows/rules.js'
import {
  answerOr,
  builtIn,
  effort,
  fields,
  newToolUseId,
  nonBlank,
  nonEmpty,
  onlyTrue,
  optionalFlag,
  optionalText,
  plainName,
  positive,
  provider,
  record,
  texts,
  toolUseIdFor,
  typed,
} from '../rows/shapes.js'
import { toolResult } from './tool.js'

const DEFAULT_TYPE = 'general-purpose'

const listedAgent = () =>
  named(
    'AgentInfo',
    z.looseObject({
      id: z.string(),
      description: z.string(),
      type: z.string(),
      status: z.enum(['pending', 'running', 'waiting', 'idle', 'completed', 'failed', 'killed']),
      name: optionalText(),
      parentId: optionalText(),
      spawnedBy: optionalText(),
      teammateId: optionalText(),
    }),
  )

const agentSpec = () =>
  z.object({
    name: plainName(),
    description: nonBlank(),
    prompt: nonBlank(),
    tools: texts().optional(),
    disallowedTools: texts().optional(),
    model: optionalText(),
    effort: typed(() => z.union([effort(), z.number()])).optional(),
    permissionMode: optionalText(),
    mcpServers: z.unknown().optional(),
    hooks: typed(record).optional(),
    maxTurns: positive().optional(),
    autoCompactWindow: positive().optional(),
    skills: texts().optional(),
    initialPrompt: optionalText(),
    memory: optionalText(),
    background: optionalFlag(),
    omitClaudeMd: optionalFlag(),
    isolation: optionalText(),
  })

const agentCall = () => z.object({ tool: nonEmpty(), input: record(), agentId: optionalText() })

export const AGENT_EVENTS = {
  'agent.offer': {
    about: 'An agent type is about to be offered to the model, and may be withheld.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({
          agent: nonEmpty(),
          description: usual(z.string()),
          source: z.string(),
          provider: provider(),
          agentId: optionalText(),
        }),
        rewritable: ['description'],
        defaults: { source: () => 'built-in', provider: builtIn },
        result: fields({ isOffered: z.boolean() }),
        neutral: () => ({ isOffered: true }),
        refuse: () => ({ isOffered: false }),
      }),
  },
  'agent.spawn': {
    about: 'A subagent is about to start.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: fields({
          prompt: nonEmpty(),
          description: z.string(),
          subagentType: nonEmpty(),
          model: optionalText(),
          background: z.boolean(),
          cwd: optionalText(),
          tool_use_id: z.string(),
          provider: usual(provider()),
          parentModel: usual(z.string()),
          parentAgentId: optionalText(),
          permissionMode: optionalText(),
          fork: z.boolean(),
          name: optionalText(),
          isTeammate: onlyTrue(),
          workflow: record(() => z.object({ runId: z.string(), agentIndex: z.number() })).optional(),
          resume: record(() => z.object({ agentId: z.string() })).optional(),
        }),
        rewritable: ['prompt', 'description', 'subagentType', 'model', 'background', 'cwd'],
        defaults: {
          description: () => '',
          subagentType: () => DEFAULT_TYPE,
          background: () => false,
          tool_use_id: newToolUseId,
          provider: builtIn,
          fork: () => false,
        },
        result: answerOr(
          'deny',
          'model',
          fields({
            model: z.string(),
            agentId: optionalText(),
            teammateId: optionalText(),
          }),
        ),
        settle: refusalComesFirst('deny'),
        neutral: ({ model, parentModel }) => ({ model: model ?? parentModel ?? 'inherit' }),
        refuse: (deny) => ({ deny }),
        grant: 'agent',
      }),
  },
  'agent.report': {
    about: 'A subagent has ended, and its report is about to reach its parent.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: fields({
          text: z.string(),
          agentId: z.string(),
          parentAgentId: optionalText(),
          copiedTo: z.unknown().optional(),
          subagentType: z.string(),
          provider: provider(),
          status: z.enum(['completed', 'failed', 'stopped']),
        }),
        rewritable: ['text'],
        defaults: { subagentType: () => DEFAULT_TYPE, provider: builtIn, status: () => 'completed' },
        result: answerOr(
          'consumed',
          'text',
          fields({
            text: z.string(),
            review: typed(() => z.enum(['cleared', 'flagged', 'refused', 'unavailable', 'none', 'off'])).optional(),
            warning: typed(z.string).optional(),
          }),
        ),
        // The review and its warning are the core's alone.
        settle: (answer, { below }) => {
          if (answer.consumed !== undefined) return answer
          const { review, warning } = below.at(-1) ?? {}
          return { text: answer.text, ...(review && { review }), ...(warning && { warning }) }
        },
        neutral: ({ text }) => ({ text }),
        refuse: (consumed) => ({ consumed }),
      }),
  },
  'agent.register': {
    about: 'Declares an agent type, named `<plugin>:<name>`, that the model can start.',
    build: () => op({ input: agentSpec(), value: typed(() => z.object({ agent: z.string() })), grant: 'agent' }),
  },
  'agent.list': {
    about: "Lists the session's subagents and teammates.",
    build: () => getter(() => z.array(listedAgent()), 'agent'),
  },
  'agent.call': {
    about: 'Runs a tool under the permissions of an agent.',
    build: () => op({ input: agentCall(), pinned: ['agentId'], value: typed(toolResult), grant: 'tools' }),
  },
  'agent.limits': {
    about: 'Tells how many agents may run at once, and how deeply they may nest.',
    build: () =>
      getter(() => z.object({ concurrent: z.number(), depth: z.number(), isBackgroundEnabled: z.boolean() }), 'agent'),
  },
} satisfies EventEntries

export const AGENT_METHODS = {
  'agent.spawn': () =>
    method({
      about: 'Starts a subagent in the background. Its answer arrives as a `turn.complete` with its `agentId`.',
      takes: {
        request: z.object({
          prompt: nonBlank(),
          description: z.string().default(''),
          subagentType: nonEmpty().default(DEFAULT_TYPE),
          model: optionalText(),
          name: optionalText(),
          cwd: optionalText(),
          parentAgentId: optionalText(),
        }),
      },
      pack: ({ request }, caller) => ({ ...request, background: true, fork: false, tool_use_id: toolUseIdFor(caller) }),
    }),
  'agent.register': () => sends(agentSpec()),
  'agent.list': takesNothing,
  'agent.call': () => sends(agentCall()),
  'agent.limits': takesNothing,
}
