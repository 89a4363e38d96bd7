import { isRecord } from '../../runtime/base/equal.js'
import type { RegisteredTool } from '../plugins/registry.js'

export interface KnownTool {
  name: string
  /** The arguments that it needs. Plain text after the tool's name is the first. */
  needs: readonly string[]
}

/** The tools that the pretended agent offers. A call of any other name passes too. */
export const AGENT_TOOLS: readonly KnownTool[] = Object.entries({
  Agent: ['prompt', 'description'],
  Bash: ['command'],
  Edit: ['file_path', 'old_string', 'new_string'],
  Glob: ['pattern'],
  Grep: ['pattern'],
  Read: ['file_path'],
  WebFetch: ['url', 'prompt'],
  WebSearch: ['query'],
  Write: ['file_path', 'content'],
}).map(([name, needs]) => ({ name, needs }))

export function knownTools(registered: readonly RegisteredTool[]): KnownTool[] {
  const own = registered.map(({ name, inputSchema: { required, properties } = {} }) => {
    const declared = isRecord(properties) ? Object.keys(properties) : []
    return { name, needs: Array.isArray(required) && required.length > 0 ? required.map(String) : declared.slice(0, 1) }
  })
  return [...own, ...AGENT_TOOLS]
}

/** Its arguments as JSON, to be filled in. */
export function blankCall({ needs }: KnownTool): string {
  return `{${needs.map((name) => `${JSON.stringify(name)}: ""`).join(', ')}}`
}
