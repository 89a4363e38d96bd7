import * as z from 'zod'
import { event, getter, method, op, sends, takesNothing } from '../rows/define.js'
import type { Fields } from '../rows/row.js'
import { refusalComesFirst } from '../rows/rules.js'
import {
  answerOr,
  builtIn,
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
  typed,
  type Effort,
} from '../rows/shapes.js'
import type { ToolResult } from './tool.js'

const DEFAULT_TYPE = 'general-purpose'

type ListedAgent = {
  id: string
  description: string
  type: string
  status: 'pending' | 'running' | 'waiting' | 'idle' | 'completed' | 'failed' | 'killed'
  name?: string
  parentId?: string
  spawnedBy?: string
  teammateId?: string
  [field: string]: unknown
}

const agentSpec = () =>
  z.object({
    name: plainName(),
    description: nonBlank(),
    prompt: nonBlank(),
    tools: texts().optional(),
    disallowedTools: texts().optional(),
    model: optionalText(),
    effort: typed<Effort | number>().optional(),
    permissionMode: optionalText(),
    mcpServers: z.unknown().optional(),
    hooks: typed<Fields>().optional(),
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
  'agent.offer': () =>
    event({
      input: fields({
        agent: nonEmpty(),
        description: optionalText(),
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
  'agent.spawn': () =>
    event({
      input: fields({
        prompt: nonEmpty(),
        description: z.string(),
        subagentType: nonEmpty(),
        model: optionalText(),
        background: z.boolean(),
        cwd: optionalText(),
        tool_use_id: z.string(),
        provider: provider().optional(),
        parentModel: optionalText(),
        parentAgentId: optionalText(),
        permissionMode: optionalText(),
        fork: z.boolean(),
        name: optionalText(),
        isTeammate: onlyTrue(),
        workflow: record<{ runId: string; agentIndex: number }>().optional(),
        resume: record<{ agentId: string }>().optional(),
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
  'agent.report': () =>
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
          review: typed<'cleared' | 'flagged' | 'refused' | 'unavailable' | 'none' | 'off'>().optional(),
          warning: typed<string>().optional(),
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
  'agent.register': () => op({ input: agentSpec(), value: typed<{ agent: string }>(), grant: 'agent' }),
  'agent.list': () => getter<ListedAgent[]>('agent'),
  'agent.call': () => op({ input: agentCall(), pinned: ['agentId'], value: typed<ToolResult>(), grant: 'tools' }),
  'agent.limits': () => getter<{ concurrent: number; depth: number; isBackgroundEnabled: boolean }>('agent'),
}

export const AGENT_METHODS = {
  'agent.spawn': () =>
    method({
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
      pack: ({ request }) => ({ ...request, background: true, fork: false, tool_use_id: newToolUseId() }),
    }),
  'agent.register': () => sends(agentSpec()),
  'agent.list': takesNothing,
  'agent.call': () => sends(agentCall()),
  'agent.limits': takesNothing,
}
