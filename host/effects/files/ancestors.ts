import { dirname, join, resolve } from 'node:path'
import { giveWay } from '../../../runtime/base/turns.js'
import { innermostFolder, pathNeed } from '../access/needs.js'
import { isWithin, realLocation } from '../access/paths.js'
import { expandHome } from '../access/scopes.js'
import { overLimit, type Call, type World } from '../shared/world.js'
import { readRange } from './disk.js'

export type AncestorsRequest = { names: string[]; of?: string; below?: string }

interface Part {
  path: string
  content: string
}

const IMPORT_DEPTH = 5
const CODE = /```[^]*?(?:```|$)|`[^`\n]*`/g
const IMPORT = /(?<=^|\s)@((?:\\ |[^\s#])+)/g

/** A file that the call may not read counts as absent, so the walk can start at the root under any grant. */
export async function ancestors(request: AncestorsRequest, call: Call, { cwd, limits }: World): Promise<object[]> {
  let bytesLeft = limits.fsBytes

  async function load(path: string, seen: Set<string>, depth: number): Promise<Part[]> {
    call.signal.throwIfAborted()
    const realPath = await realLocation(path).catch(() => undefined)
    if (realPath === undefined || seen.has(realPath) || !(await call.allows(pathNeed('read', realPath)))) return []
    seen.add(realPath)
    const bytes = await readRange(realPath, 0, bytesLeft + 1, call).catch(() => undefined)
    if (bytes === undefined) return []
    bytesLeft -= bytes.length
    if (bytesLeft < 0) throw overLimit('$.fs.ancestors: the size of the files', 'fsBytes', limits)
    const content = new TextDecoder().decode(bytes)
    const parts = [{ path, content }]
    for (const [, target = ''] of depth < IMPORT_DEPTH ? content.replace(CODE, ' ').matchAll(IMPORT) : []) {
      await giveWay()
      parts.push(...(await load(resolve(dirname(path), expandHome(target.replaceAll('\\ ', ' '))), seen, depth + 1)))
    }
    return parts
  }

  const found: object[] = []
  const below = request.below === undefined ? undefined : resolve(cwd, request.below)
  for (const dir of foldersDownTo(innermostFolder(request, cwd))) {
    if (below !== undefined && (dir === below || !isWithin(below, dir))) continue
    for (const name of request.names) {
      const parts = await load(join(dir, name), new Set(), 0)
      if (parts.length > 0) found.push({ dir, name, content: parts.map(({ content }) => content).join('\n\n'), parts })
    }
  }
  return found
}

function foldersDownTo(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [...foldersDownTo(dirname(folder)), folder]
}
