import { CLAUDE_LIMITS, QWEN_LIMITS, type RuntimeLimits } from './rows/limits.js'

export type ProfileName = 'claude' | 'qwen'

/** Everything in which the two mod APIs differ. Code reads these fields and never asks which profile it has. */
export interface Profile {
  /** The events that it has, where that is not the whole contract. */
  events?: readonly string[]
  /** The methods of `$` that it has, where that is not the whole contract. */
  methods?: readonly string[]
  source: { jsx: boolean; require: boolean; staticCheck: boolean; packages: Record<string, readonly string[]> }
  /** Fields that are pinned here although the event's row lets hooks rewrite them. */
  alsoPinned: Record<string, readonly string[]>
  /** Result fields that fail a hook here although the event's row has them. */
  refusedInResults: Record<string, readonly string[]>
  /** Whether `$` outlives its hook, and timers and promise jobs run between events. */
  worksBetweenEvents: boolean
  /** Whether tool calls and their attempts run one at a time, and an early answer waits for the one that it cancels. */
  serialisesTools: boolean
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
      packages: { 'claude-code': ['atom', 'derive', 'memberOf', 'read', 'update'] },
    },
    alsoPinned: {},
    refusedInResults: {},
    worksBetweenEvents: true,
    serialisesTools: false,
    hearsOwnStages: true,
    rootCountsHostTime: false,
    reshapesToolResults: false,
    modsCanApprove: true,
    tiers: true,
    matchesArrayItems: true,
    sensitiveOptions: true,
    interceptsBuiltinCommands: true,
    recovers: true,
    dialect: 'claude',
    limits: CLAUDE_LIMITS,
  },
  qwen: {
    events: ['session.start', 'session.end', 'command.run', 'command.register', 'ui.log', 'tool.call', 'tool.check'],
    methods: ['command.register', 'ui.log'],
    source: { jsx: false, require: false, staticCheck: false, packages: {} },
    alsoPinned: { 'session.start': ['cwd', 'surface', 'isInteractive'], 'tool.call': ['requestMeta'] },
    refusedInResults: { 'command.run': ['context', 'exitCode', 'ref'], 'tool.call': ['context'] },
    worksBetweenEvents: false,
    serialisesTools: true,
    hearsOwnStages: false,
    rootCountsHostTime: true,
    reshapesToolResults: true,
    modsCanApprove: false,
    tiers: false,
    matchesArrayItems: false,
    sensitiveOptions: false,
    interceptsBuiltinCommands: false,
    recovers: false,
    dialect: 'qwen',
    limits: QWEN_LIMITS,
  },
}
