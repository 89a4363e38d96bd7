import { defined } from '../../runtime/base/data.js'
import { isRecord } from '../../runtime/base/equal.js'
import { ModError } from '../../runtime/base/errors.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { eventRow } from '../../runtime/contract/table.js'
import { textOfBlocks } from '../../runtime/contract/tool-results/rules.js'
import type { EventName } from '../../runtime/contract/types.js'
import type { Handlers } from '../session/options.js'
import type { ConversationState } from './state.js'
import { modelHandlers } from './model-handlers.js'
import type { ModelSetups } from './model-setup.js'
import type { GateHost } from './verdict.js'
import { permissionsOf } from './permissions.js'
import type { Prompts } from './prompts.js'
import type { Screen } from './screen.js'
import { claudeOutputOf } from './tool-output.js'
import type { Turns } from './turns.js'

export interface ConversationParts {
  state: ConversationState
  turns: Turns
  prompts: Prompts
  setups: ModelSetups
  screen: Screen
}

/** The events that mods can raise, and whose neutral answer is that of an agent without the feature. */
const NEUTRAL: EventName[] = [
  'prompt.fill',
  'prompt.suggest',
  'ui.focus',
  'ui.scroll',
  'vcs.detect',
  'vcs.diff',
  'vcs.isolate',
  'vcs.list',
  'vcs.release',
  'vcs.status',
]

/** Credentials that can be told by their form. */
const CREDENTIALS =
  /\b(?:sk-[\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|xox[a-z]-[\w-]{10,}|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{35})|(?<=\bBearer )[\w.~+/=-]{16,}/g

const nothing = (): undefined => undefined
const NO_SURFACE = 'no-surface'

function lacks(what: string): never {
  throw new ModError('NO_IMPLEMENTATION', { message: `This agent has no ${what}.` })
}

/** What headless Claude Code answers, where the answer needs nothing of the conversation. */
const HEADLESS: Handlers = {
  'ui.notice': nothing,
  'ui.selection': nothing,
  'ui.view': () => ({ deny: NO_SURFACE }),
  'ui.place': () => ({ isPlaced: false, reason: NO_SURFACE }),
  'ui.copy': () => ({ isCopied: false, reason: NO_SURFACE }),
  'ui.cancelNotify': () => ({ isSent: false }),
  'prompt.read': () => ({ text: '', cursor: 0 }),
  'prompt.paint': () => ({ isPainted: false, text: '', cursor: 0 }),
  'prompt.media': () => ({ unreadable: 'This agent does not share attachments.' }),
  'session.authorize': () => null,
  'session.identity': () => ({ deny: 'Nobody is signed in.' }),
  'session.redact': ({ text }) => text.replace(CREDENTIALS, '[redacted]'),
  'session.send': ({ to }) => ({ isDelivered: false, reason: `There is nobody named ${to}.` }),
  'session.compact': () => ({ skip: 'This agent does not compact for a plugin.' }),
  'session.load': () => ({ skip: 'This agent does not load a session for a plugin.' }),
  'config.list': () => [],
  'config.set': ({ key }) => lacks(`setting ${key}`),
  'agent.spawn': () => ({ deny: 'This agent does not start subagents for a plugin.' }),
  'agent.call': () => ({ deny: 'This agent does not run tools for a subagent of a plugin.' }),
  'agent.limits': () => ({ concurrent: 0, depth: 0, isBackgroundEnabled: false }),
  'mcp.connect': ({ server }) => ({
    isConnected: false,
    reason: 'unlisted',
    message: `There is no MCP server ${server}.`,
  }),
  'mcp.call': ({ server }) => lacks(`MCP server ${server} for plugins`),
  'audio.play': nothing,
  'audio.speak': () => ({ via: 'system' }),
  'telemetry.log': nothing,
  'telemetry.mark': nothing,
}

/** An answer for every call on `$` that the session leaves to its host. */
export function handlersOf(
  { state, turns, prompts, setups, screen }: ConversationParts,
  transcriptPath = '',
): Handlers {
  const { agent, transcript, meter, outbox } = state
  const surfaces = agent.screen ? ['terminal' as const] : []
  return {
    ...Object.fromEntries(
      NEUTRAL.map((event) => [event, (input: Fields): unknown => eventRow(event)?.neutral?.(input)]),
    ),
    ...HEADLESS,
    ...modelHandlers(state),
    'ui.toast': ({ text, isRemoval }, { origin: { plugin } }) =>
      isRemoval ? undefined : outbox.remark({ kind: 'toast', text, plugin }),
    'ui.status': ({ text = '' }, { origin: { plugin } }) => outbox.remark({ kind: 'status', text, plugin }),
    'ui.notify'({ text }, { origin: { plugin } }) {
      if (!agent.screen) return { isSent: false, reason: NO_SURFACE }
      outbox.remark({ kind: 'toast', text, plugin })
      return { isSent: true, channel: 'client' }
    },
    'ui.open': (pane, { origin }) => screen.onOpen(pane, origin.plugin),
    'ui.close': (closing, { origin }) => screen.onClose(closing, origin.plugin),
    'ui.panes': (_, { origin }) => screen.list(origin.plugin),
    'session.surfaces': () => surfaces,
    'session.surface': () => surfaces[0] ?? null,
    'session.model': () => meter.model,
    'session.turns': () => transcript.turns,
    'session.usage': () => meter.read(),
    'session.info': () => defined({ transcriptPath, promptId: turns.main?.id }),
    'session.messages': (query) =>
      query.as === 'api' ? transcript.asApi(query.agentId).slice(-(query.last ?? 0)) : transcript.list(query),
    // The conversation stores its own rows once the whole chain has agreed.
    'session.append'({ message, uuid, agentId, origin, door }) {
      if (door !== 'note' || origin.kind !== 'plugin') return { message, uuid }
      const text = textOfBlocks(message.content)
      if (agentId !== undefined && !turns.find(agentId)) return { deny: `There is no agent ${agentId}.` }
      const row = defined({ message, uuid, agentId })
      if (message.type === 'user') {
        outbox.demandRoom(text)
        outbox.addContext([{ row, door, origin }], agentId)
      } else outbox.remark({ kind: 'notice', text, plugin: origin.name })
      transcript.add(row)
      return { message, uuid }
    },
    'prompt.submit': (prompt, { signal }) => prompts.queue(prompt, signal),
    'prompt.compose': () => setups.compose(),
    'turn.abort': ({ turnId }) => turns.abort(turnId),
    'tool.list': () => setups.list(),
    'agent.list': () =>
      turns.all.flatMap(({ subagent }) => (subagent ? defined({ ...subagent, status: 'running' as const }) : [])),
  }
}

/** Runs the tools that mods call, `$.ui.ask` among them. */
export function toolHostOf(state: ConversationState): GateHost {
  const { agent, tools } = state
  const permissions = permissionsOf(state)
  return {
    ...permissions,
    // The gate asks the guards again about what this gives.
    unwrap: (call) => tools.resolved(call),
    validate: (call, context) => tools.whyUncallable(call) ?? permissions.validate?.(call, context),
    permission: (call, context) =>
      call.tool === 'AskUserQuestion' ? 'allow' : (permissions.permission?.(call, context) ?? 'allow'),
    async execute(call, context) {
      if (call.tool === 'AskUserQuestion') return askPerson(state, call.input, context.signal)
      const own = tools.toAgent(call)
      if (state.hasGuards && !tools.means(own, [call]))
        return { deny: `This agent would run another call of ${call.tool} than the guards have judged.` }
      const output = await agent.runTool?.({ ...own, id: call.id }, context)
      return output ? claudeOutputOf(call, output, state.hasGuards) : { deny: `No such tool available: ${call.tool}` }
    },
  }
}

async function askPerson(
  state: ConversationState,
  { questions }: Fields,
  signal: AbortSignal,
): Promise<Awaited<ReturnType<GateHost['execute']>>> {
  const { agent } = state
  if (!agent.ask) return { deny: 'There is nobody to ask.' }
  const answers: [string, string][] = []
  for (const asked of Array.isArray(questions) ? questions.filter(isRecord) : []) {
    const options = Array.isArray(asked.options) ? asked.options.filter(isRecord).map(({ label }) => String(label)) : []
    const question = {
      question: String(asked.question),
      header: String(asked.header ?? ''),
      options,
      multiSelect: asked.multiSelect === true,
    }
    const answer = await state.waitOutside(() => agent.ask!(question, { signal }))
    if (answer === undefined) return { deny: 'The question was dismissed.' }
    answers.push([question.question, answer])
  }
  return {
    result: { questions, answers: Object.fromEntries(answers) },
    text: answers.map((pair) => pair.join(' ')).join('\n'),
  }
}
