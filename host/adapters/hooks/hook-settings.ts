import { createHash } from 'node:crypto'
import { isRecord } from '../../../runtime/base/equal.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { Launchers } from '../base/agent-table.js'
import type { JsonSettings } from '../base/json-settings.js'
import { shellWord } from '../base/shell.js'

/** Gemini CLI cannot take an underscore in a server's name, and Codex changes a hyphen. */
export const MCP_SERVER = 'modrun'

/** Agents shorten a name of more than 63 characters, the server's included, and hooks would then not know it. */
const MAX_NAME_CHARS = 63 - `mcp__${MCP_SERVER}__`.length

/** The name of a mod's tool on that server, in a form that every agent leaves alone. */
export function mcpNameOf(tool: string): string {
  const name = tool.replace(/^mcp__/, '').replace(/\W/g, '_')
  if (name.length <= MAX_NAME_CHARS) return name
  const mark = `_${createHash('sha256').update(tool).digest('hex').slice(0, 6)}_`
  return name.slice(0, 12) + mark + name.slice(12 + mark.length - MAX_NAME_CHARS)
}

export interface HookRow {
  /**
   * What the launcher answers when the mods cannot be asked and a guard is installed: `decision: "block"`,
   * `continue: false`, or a warning. An event marked `skip` has no answer, and starts no daemon.
   */
  fallback: 'block' | 'stop' | 'warn' | 'skip'
  /** When the hook gives up. The agent must wait a little longer. */
  seconds: number
}

/** With `exec` the agent itself is the launcher's parent, so the daemon can tell when it has gone. */
export function hookCommand({ script }: Launchers, agent: string, { fallback, seconds }: HookRow): string {
  // Gemini CLI and Qwen Code fill in each `$NAME` of their settings, within quotes too.
  return `exec ${shellWord(script).replaceAll('$', () => "$''")} ${agent} ${fallback} ${seconds}`
}

export function mcpServer({ script }: Launchers, agent: string): { command: string; args: string[] } {
  return { command: script, args: [agent, 'mcp'] }
}

/** By the launcher's name, so that a hook of a home that has moved is still known. */
export function isOurCommand(command: unknown): boolean {
  return typeof command === 'string' && /\/attached\/mod-run-hook(?:' |$)/.test(command)
}

export interface HookPlace {
  event: string
  group: number
  index: number
  isOurs: boolean
}

/** Every hook in a file of the usual form, `{ hooks: { Event: [{ hooks: [...] }] } }`. */
export function hookPlaces(file: JsonSettings): HookPlace[] {
  const listed = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])
  const events = file.get('hooks')
  return Object.entries(isRecord(events) ? events : {}).flatMap(([event, groups]) =>
    listed(groups).flatMap((entry, group) =>
      listed(isRecord(entry) && entry.hooks).map((hook, index) => {
        return { event, group, index, isOurs: isRecord(hook) && isOurCommand(hook.command) }
      }),
    ),
  )
}

/** Our hook keeps its place. A new one goes last, so that the person's keep theirs. */
export function addHooks(file: JsonSettings, hooks: Readonly<Record<string, Fields>>): void {
  for (const [event, hook] of Object.entries(hooks)) {
    const ours = hookPlaces(file).find((place) => place.isOurs && place.event === event)
    const groups = file.get('hooks', event)
    if (ours) file.set(['hooks', event, ours.group, 'hooks', ours.index], hook)
    else file.set(['hooks', event, Array.isArray(groups) ? groups.length : 0], { hooks: [hook] })
  }
}

export function removeHooks(file: JsonSettings): void {
  const places = hookPlaces(file)
  for (const place of places.filter(({ isOurs }) => isOurs).reverse()) {
    const { event, group, index } = place
    const isShared = places.some((other) => other.event === event && other.group === group && !other.isOurs)
    file.remove(isShared ? ['hooks', event, group, 'hooks', index] : ['hooks', event, group])
  }
}
