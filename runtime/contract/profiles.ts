import type { SourceRules } from '../base/module-graph.js'
import { CLAUDE_LIMITS, QWEN_LIMITS, type RuntimeLimits } from './rows/limits.js'

export type ProfileName = 'claude' | 'qwen'

/** Everything in which the two mod APIs differ. Code reads these fields and never asks which profile it has. */
export interface Profile {
  /** The events that it has, where that is not the whole contract. */
  events?: readonly string[]
  /** The methods of `$` that it has, where that is not the whole contract. */
  methods?: readonly string[]
  source: Omit<SourceRules, 'events' | 'streamingEvents'>
  /** Fields that are pinned here although the event's row lets hooks rewrite them. */
  alsoPinned: Record<string, readonly string[]>
  /** Result fields that fail a hook here although the event's row has them. */
  refusedInResults: Record<string, readonly string[]>
  /** Whether `$` outlives its hook, and timers and promise jobs run between events. */
  worksBetweenEvents: boolean
  /** Whether tool calls that mods hear run one at a time, and an early answer waits for the attempt that it cancels. */
  serialisesTools: boolean
  /** The tools whose calls mods never hear. */
  unheardTools: readonly string[]
  /** Whether mods hear the tool calls of subagents. */
  hearsSubagents: boolean
  /** Whether a pinned field is checked between two hooks of one plugin too, and not only where the event leaves it. */
  pinsWithinPlugin: boolean
  /** Whether a wildcard hook hears the events that the core of the event it is handling raises. */
  hearsOwnStages: boolean
  /** Whether `rootMs` also counts the time that the host takes for tools and approvals. */
  rootCountsHostTime: boolean
  /** Whether a result that a mod made up for a tool is reshaped to `{ output }`. */
  reshapesToolResults: boolean
  /** Whether the grant `approve` lets a mod turn an ask into an allow. */
  modsCanApprove: boolean
  /** Whether there are tiers, `next.to` and `next.trace`. */
  tiers: boolean
  /** Whether an array in the event matches when one of its items does. Otherwise a regex tests the array's text. */
  matchesArrayItems: boolean
  sensitiveOptions: boolean
  /** Whether an optional field that lists choices may do without a default. Its value is then `''`. */
  optionalChoices: boolean
  /** Whether mods hear the host's built-in commands. */
  interceptsBuiltinCommands: boolean
  /** Whether a plugin whose realm was discarded is loaded afresh. Otherwise the session ends. */
  recovers: boolean
  /** The dialect of classic hooks where the host names none. */
  dialect: 'claude' | 'qwen'
  limits: RuntimeLimits
}

export const PROFILES: Record<ProfileName, Profile> = {
  claude: {
    source: {
      jsx: true,
      require: true,
      staticCheck: true,
      followsLinks: true,
      packages: { 'claude-code': ['atom', 'derive', 'memberOf', 'read', 'update'] },
    },
    alsoPinned: {},
    refusedInResults: {},
    worksBetweenEvents: true,
    serialisesTools: false,
    unheardTools: [],
    hearsSubagents: true,
    pinsWithinPlugin: false,
    hearsOwnStages: true,
    rootCountsHostTime: false,
    reshapesToolResults: false,
    modsCanApprove: true,
    tiers: true,
    matchesArrayItems: true,
    sensitiveOptions: true,
    optionalChoices: false,
    interceptsBuiltinCommands: true,
    recovers: true,
    dialect: 'claude',
    limits: CLAUDE_LIMITS,
  },
  qwen: {
    events: ['session.start', 'session.end', 'command.run', 'command.register', 'ui.log', 'tool.call', 'tool.check'],
    methods: ['command.register', 'ui.log'],
    source: { jsx: false, require: false, staticCheck: false, followsLinks: false, packages: {} },
    alsoPinned: { 'session.start': ['cwd', 'surface', 'isInteractive'], 'tool.call': ['requestMeta'] },
    refusedInResults: { 'command.run': ['context', 'exitCode', 'ref'], 'tool.call': ['context'] },
    worksBetweenEvents: false,
    serialisesTools: true,
    unheardTools: ['structured_output', 'tool_search', 'search_memory', 'get_goal', 'propose_goal', 'update_goal'],
    hearsSubagents: false,
    pinsWithinPlugin: true,
    hearsOwnStages: false,
    rootCountsHostTime: true,
    reshapesToolResults: true,
    modsCanApprove: false,
    tiers: false,
    matchesArrayItems: false,
    sensitiveOptions: false,
    optionalChoices: true,
    interceptsBuiltinCommands: false,
    recovers: false,
    dialect: 'qwen',
    limits: QWEN_LIMITS,
  },
}
