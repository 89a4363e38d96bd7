import { createHash } from 'node:crypto'
import type { ModuleGraph } from '../../runtime/base/module-graph.js'
import type { RefusedGrant } from '../effects/access/refusals.js'
import type { Plugin } from '../plugins/discover.js'

export interface PluginRecord {
  name: string
  version: string | undefined
  root: string
  /** A SHA-256 of all that was read to load it: the manifest, the hooks files and the source. */
  digest: string
  /** Whether its source names a Client element, which runs in a second realm. */
  hasClients: boolean
}

/** The service's view of a session that it runs for a client. */
export interface Oversight {
  /** Whether a manifest is kept from naming a hooks file outside its plugin. */
  isConfined: boolean
  /** Asked between compiling and loading. A rejection fails the load. */
  admit(plugin: PluginRecord): Promise<void>
  loaded(plugin: PluginRecord): void
  grantRefused(refusal: RefusedGrant): void
}

export function recordOf({ name, version, root, fingerprint }: Plugin, graph?: ModuleGraph): PluginRecord {
  const sources = Object.entries(graph?.inputs ?? {}).filter(([, hash]) => hash !== null)
  const hash = createHash('sha256').update(JSON.stringify([fingerprint, sources.sort()]))
  return { name, version, root, digest: hash.digest('hex'), hasClients: Boolean(graph?.footprint.clients.length) }
}
