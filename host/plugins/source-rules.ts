import type { CompileRequest } from '../../runtime/base/module-graph.js'
import type { RuntimeLimits } from '../../runtime/contract/rows/limits.js'
import type { Profile } from '../../runtime/contract/profiles.js'
import { EVENT_NAMES, STREAMING_EVENTS } from '../../runtime/contract/table.js'
import type { Plugin } from './discover.js'

export function compileRequest(
  { name, root, entry }: Pick<Plugin, 'name' | 'root'> & { entry: string },
  profile: Profile,
  { fileBytes, graphInputBytes, graphOutputBytes, graphFiles }: RuntimeLimits,
): CompileRequest {
  const events: readonly string[] = profile.events ?? EVENT_NAMES
  const streamingEvents = STREAMING_EVENTS.filter((event) => events.includes(event))
  return {
    plugin: name,
    root,
    entry,
    kind: 'mod',
    rules: { ...profile.source, events, streamingEvents },
    // Only these four, so that changing a budget does not miss the compile cache.
    limits: { fileBytes, graphInputBytes, graphOutputBytes, graphFiles },
  }
}
