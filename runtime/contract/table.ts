import { AGENT_EVENTS, AGENT_METHODS } from './nouns/agent.js'
import { AUDIO_EVENTS, AUDIO_METHODS } from './nouns/audio.js'
import { CLASSIC_EVENTS } from './nouns/classic.js'
import { CLOCK_EVENTS, CLOCK_METHODS } from './nouns/clock.js'
import { COMMAND_EVENTS, COMMAND_METHODS } from './nouns/command.js'
import { CONFIG_EVENTS, CONFIG_METHODS } from './nouns/config.js'
import { ENV_EVENTS, ENV_METHODS } from './nouns/env.js'
import { FS_EVENTS, FS_METHODS } from './nouns/fs.js'
import { HTTP_EVENTS, HTTP_METHODS } from './nouns/http.js'
import { LOADING_EVENTS, nounRow } from './nouns/loading.js'
import { MCP_EVENTS, MCP_METHODS } from './nouns/mcp.js'
import { MODEL_INPUT_EVENTS, MODEL_INPUT_METHODS } from './nouns/model-input.js'
import { MODEL_EVENTS, MODEL_METHODS } from './nouns/model.js'
import { PROCESS_EVENTS, PROCESS_METHODS } from './nouns/process.js'
import { PROMPT_EVENTS, PROMPT_METHODS } from './nouns/prompt.js'
import { SESSION_OPS, SESSION_METHODS } from './nouns/session-calls.js'
import { SESSION_EVENTS } from './nouns/session.js'
import { SETTINGS_EVENTS, SETTINGS_METHODS } from './nouns/settings.js'
import { STATE_EVENTS, STATE_METHODS } from './nouns/state.js'
import { STORE_EVENTS, STORE_METHODS } from './nouns/store.js'
import { TELEMETRY_EVENTS, TELEMETRY_METHODS } from './nouns/telemetry.js'
import { TOOL_EVENTS, TOOL_METHODS } from './nouns/tool.js'
import { TURN_EVENTS, TURN_METHODS } from './nouns/turn.js'
import { UI_OPS, UI_OP_METHODS } from './nouns/ui-calls.js'
import { UI_EVENTS, UI_METHODS } from './nouns/ui.js'
import { UNSUPPORTED_EVENTS, UNSUPPORTED_METHODS } from './nouns/unsupported.js'
import { VCS_EVENTS, VCS_METHODS } from './nouns/vcs.js'
import { Refusal, type EventEntries, type EventRow, type EventTraits, type MethodRow } from './rows/row.js'

export { GRANT_NAMES, type GrantName } from './rows/grants.js'

const EVENTS = {
  ...AGENT_EVENTS,
  ...AUDIO_EVENTS,
  ...CLASSIC_EVENTS,
  ...CLOCK_EVENTS,
  ...COMMAND_EVENTS,
  ...CONFIG_EVENTS,
  ...ENV_EVENTS,
  ...FS_EVENTS,
  ...HTTP_EVENTS,
  ...LOADING_EVENTS,
  ...MCP_EVENTS,
  ...MODEL_INPUT_EVENTS,
  ...MODEL_EVENTS,
  ...PROCESS_EVENTS,
  ...PROMPT_EVENTS,
  ...SESSION_OPS,
  ...SESSION_EVENTS,
  ...SETTINGS_EVENTS,
  ...STATE_EVENTS,
  ...STORE_EVENTS,
  ...TELEMETRY_EVENTS,
  ...TOOL_EVENTS,
  ...TURN_EVENTS,
  ...UI_OPS,
  ...UI_EVENTS,
  ...UNSUPPORTED_EVENTS,
  ...VCS_EVENTS,
}

const METHODS = {
  ...AGENT_METHODS,
  ...AUDIO_METHODS,
  ...CLOCK_METHODS,
  ...COMMAND_METHODS,
  ...CONFIG_METHODS,
  ...ENV_METHODS,
  ...FS_METHODS,
  ...HTTP_METHODS,
  ...MCP_METHODS,
  ...MODEL_INPUT_METHODS,
  ...MODEL_METHODS,
  ...PROCESS_METHODS,
  ...PROMPT_METHODS,
  ...SESSION_METHODS,
  ...SETTINGS_METHODS,
  ...STATE_METHODS,
  ...STORE_METHODS,
  ...TELEMETRY_METHODS,
  ...TOOL_METHODS,
  ...TURN_METHODS,
  ...UI_OP_METHODS,
  ...UI_METHODS,
  ...UNSUPPORTED_METHODS,
  ...VCS_METHODS,
}

export type EventTable = typeof EVENTS

const ENTRIES: EventEntries = EVENTS

export const EVENT_NAMES: readonly string[] = Object.keys(EVENTS)
export const METHOD_NAMES: readonly string[] = Object.keys(METHODS)
export const STREAMING_EVENTS: readonly string[] = eventsWith('streams')

/** The events that have a trait. No row is built. */
export function eventsWith(trait: keyof EventTraits): string[] {
  return EVENT_NAMES.filter((name) => ENTRIES[name]?.[trait] !== undefined)
}

function memoised<Entry, Row>(
  table: Record<string, Entry>,
  toRow: (entry: Entry) => Row,
): (name: string) => Row | undefined {
  const built = new Map<string, Row>()
  return (name) => {
    if (!built.has(name) && Object.hasOwn(table, name)) built.set(name, toRow(table[name]!))
    return built.get(name)
  }
}

/** An idle session never comes while the turn waits for the calling hook. */
function refusedWhileTurnWaits(row: MethodRow): MethodRow {
  return {
    ...row,
    pack(args, caller) {
      const input = row.pack(args, caller)
      const event = caller.within.find((name) => ENTRIES[name]?.holdsTurn)
      if (!event) return input
      throw new Refusal(`called from a ${event} hook, which the turn waits on; call it from turn.complete or a timer`)
    },
  }
}

export const eventRow = memoised(ENTRIES, ({ build, ...traits }): EventRow => ({ ...traits, ...build() }))
export const methodRow = memoised<() => MethodRow, MethodRow>(METHODS, (build) => {
  const row = build()
  return row.waitsForIdle ? refusedWhileTurnWaits(row) : row
})

/** The op of any method that a plugin's `engine.create` adds. */
export const NOUN_EVENT: EventRow = nounRow()

export function isOpEvent(name: string): boolean {
  return eventRow(name)?.isOp === true
}
