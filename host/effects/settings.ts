import { isRecord } from '../../runtime/base/equal.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { Call, Noun, World } from './shared/world.js'

/** Each source that a mod can name, lowest precedence first, with the session's scopes that make it up. */
const SOURCES = [
  ['user', 'systemDefaults'],
  ['user', 'user'],
  ['project', 'workspace'],
  ['policy', 'system'],
] as const

export function open({ settings = {} }: World): Noun {
  function read({ source }: { source?: string }, call: Call): Fields {
    const layers = SOURCES.filter(([name]) => source === undefined || name === source).map(([, at]) => settings[at])
    const { pluginConfigs, ...rest } = layers.filter(isRecord).reduce<unknown>(merge, {}) as Fields
    // Options may be sensitive, and whoever hears the call reads its answer.
    if (!isRecord(pluginConfigs) || call.listeners.length > 0) return rest
    const own = Object.entries(pluginConfigs).filter(([key]) => key === call.plugin.id || key === call.plugin.name)
    return { ...rest, pluginConfigs: Object.fromEntries(own) }
  }
  return { methods: { read } }
}

function merge(lower: unknown, higher: unknown): unknown {
  if (Array.isArray(lower) && Array.isArray(higher)) return [...new Set([...lower, ...higher])]
  if (!isRecord(lower) || !isRecord(higher)) return higher
  const merged = new Map(Object.entries(lower))
  for (const [key, value] of Object.entries(higher)) merged.set(key, merge(merged.get(key), value))
  return Object.fromEntries(merged)
}
