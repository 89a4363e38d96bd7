import { existsSync } from 'node:fs'
import { isAbsolute, resolve } from 'node:path'
import type { AgentCall } from '../../conversation/types.js'

const FILE_TOOLS = ['read_file', 'write_file', 'replace']
const FOLDER_TOOLS = ['grep_search', 'glob', 'list_directory']

/**
 * Gemini CLI mends a path after its hooks have run: it decodes `%2e`, drops a NUL and a leading `@`, and searches the
 * project for a file to edit. It also takes `~` for a name. Mods would judge one file, and the tool open another.
 */
export function unclearPath({ tool, input }: AgentCall, cwd: string): string | undefined {
  const path = FILE_TOOLS.includes(tool) ? input.file_path : FOLDER_TOOLS.includes(tool) && input.dir_path
  if (typeof path !== 'string') return undefined
  const isMissing = (relative: string): boolean => !existsSync(resolve(cwd, relative))
  const isUnclear =
    /^~(?:\/|$)|%[\da-f]{2}/i.test(path) ||
    path.includes('\0') ||
    (path.startsWith('@') && isMissing(path.split('/')[0]!)) ||
    path.startsWith('@/') ||
    (tool === 'replace' && input.old_string !== '' && !isAbsolute(path) && isMissing(path))
  return isUnclear
    ? `Mods cannot tell which file ${JSON.stringify(path)} is. Give its absolute path, without escapes.`
    : undefined
}
