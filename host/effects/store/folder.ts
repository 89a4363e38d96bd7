import { createHash } from 'node:crypto'
import { resolve } from 'node:path'

/** The start is for people to read. The hash keeps ids apart, also on a volume that ignores case. */
export function pluginFolder(directory: string, pluginId: string): string {
  const readable = pluginId.replace(/[^\w@-]/g, '_').slice(0, 64)
  const hash = createHash('sha256').update(pluginId, 'utf16le').digest('hex').slice(0, 16)
  return resolve(directory, `${readable}-${hash}`)
}

/** What `CLAUDE_PLUGIN_DATA` names. */
export const dataFolderOf = (directory: string, pluginId: string): string =>
  resolve(pluginFolder(directory, pluginId), 'data')
