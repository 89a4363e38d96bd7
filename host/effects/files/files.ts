import type { Dirent, Stats } from 'node:fs'
import * as fs from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { KeyedQueue } from '../../../runtime/base/semaphore.js'
import { pathNeed } from '../access/needs.js'
import { entryLocation, realLocation } from '../access/paths.js'
import { passGuards } from '../shared/stages.js'
import { failed, overLimit, type Call, type Noun, type World } from '../shared/world.js'
import { ancestors, type AncestorsRequest } from './ancestors.js'
import { assertRegular, readRange, statIfThere, versionOf, writeBytes } from './disk.js'

type AtPath = { path: string }
type Read = AtPath & { as?: 'text' | 'bytes'; offset?: number; length?: number }
type Remove = AtPath & { ifVersion?: number }
type Write = Remove & { text: string; base64?: string }
type Move = { from: string; to: string }

/** About the memory of one entry of a listing. */
const LISTED_BYTES = 256
const STATS_AT_ONCE = 32

/** Shared by all sessions, as the files are: no write of this process comes between a version's check and its use. */
const writers = new KeyedQueue()

export function open(world: World): Noun {
  const { cwd, limits } = world

  /** Each operation uses the very path that was checked, never the one that the mod spelled. */
  async function checked(call: Call, grant: 'read' | 'write', path: string, locate = realLocation): Promise<string> {
    const realPath = await locate(resolve(cwd, path))
    await call.demand(pathNeed(grant, realPath))
    return realPath
  }

  async function read({ path, as, offset = 0, length = Infinity }: Read, call: Call): Promise<unknown> {
    const bytes = await readRange(await checked(call, 'read', path), offset, Math.min(length, limits.fsBytes + 1), call)
    if (bytes.length > limits.fsBytes) throw overLimit(`$.fs.read(${path}): the size in bytes`, 'fsBytes', limits)
    return as === 'bytes' ? { base64: bytes.toString('base64') } : bytes.toString()
  }

  async function write({ path, text, base64, ifVersion }: Write, call: Call): Promise<unknown> {
    const bytes = base64 === undefined ? Buffer.from(text) : Buffer.from(base64, 'base64')
    if (bytes.length > limits.fsBytes) throw overLimit(`$.fs.write(${path}): the size in bytes`, 'fsBytes', limits)
    const realPath = await checked(call, 'write', path)
    const entry = ifVersion === undefined ? realPath : await entryLocation(resolve(cwd, path))
    return writers.run(realPath, async () => {
      if (ifVersion === undefined) return writeBytes(realPath, bytes)
      const before = await statIfThere(entry)
      if (versionOf(before) !== ifVersion) return { isSet: false, version: versionOf(before) }
      const isSet = await writeBytes(realPath, bytes, ifVersion === 0).then(() => true, falseIfTaken)
      if (isSet && before) await keepTimeAhead(realPath, Number(before.mtimeMs))
      return { isSet, version: versionOf(await statIfThere(entry)) }
    })
  }

  async function list({ path }: AtPath, call: Call): Promise<object[]> {
    const folder = await checked(call, 'read', path)
    const entries: Dirent[] = []
    for await (const entry of await fs.opendir(folder)) {
      await call.reserve(LISTED_BYTES)
      if (entries.push(entry) > limits.fsEntries) {
        throw overLimit(`$.fs.list(${path}): the number of entries`, 'fsEntries', limits)
      }
    }
    entries.sort((a, b) => (a.name < b.name ? -1 : 1))
    const listed: object[] = []
    for (let at = 0; at < entries.length; at += STATS_AT_ONCE) {
      call.signal.throwIfAborted()
      listed.push(...(await Promise.all(entries.slice(at, at + STATS_AT_ONCE).map((entry) => describe(folder, entry)))))
    }
    return listed
  }

  async function exists({ path }: AtPath, call: Call): Promise<boolean> {
    const stats = await fs.lstat(await checked(call, 'read', path)).catch(() => undefined)
    return stats !== undefined
  }

  async function stat({ path, resolve: isResolved }: AtPath & { resolve?: boolean }, call: Call): Promise<object> {
    const realPath = await checked(call, 'read', path)
    const entry = resolve(cwd, path)
    const own = await fs.lstat(entry, { bigint: true })
    const target = await fs.lstat(realPath).catch(() => undefined)
    const stats = target ?? (await fs.lstat(entry))
    const facts = { kind: kindOf(stats), size: stats.size, mtimeMs: stats.mtimeMs, isLink: own.isSymbolicLink() }
    return { ...facts, ...(isResolved && target && { realPath }), version: versionOf(own) }
  }

  async function remove({ path, ifVersion }: Remove, call: Call): Promise<unknown> {
    await passGuards(call, '$.fs.remove', 'fs.write', { path, text: '' })
    const entry = await checked(call, 'write', path, entryLocation)
    return writers.run(entry, async () => {
      const stats = await statIfThere(entry)
      if (ifVersion !== undefined && versionOf(stats) !== ifVersion) {
        return { isDeleted: false, version: versionOf(stats) }
      }
      if (ifVersion !== 0) await (stats?.isDirectory() ? fs.rmdir(entry) : fs.unlink(entry))
      return ifVersion === undefined ? undefined : { isDeleted: true, version: 0 }
    })
  }

  async function rename({ from, to }: Move, call: Call): Promise<void> {
    await passGuards(call, '$.fs.rename', 'fs.read', { path: from, as: 'text' })
    for (const path of [from, to]) await passGuards(call, '$.fs.rename', 'fs.write', { path, text: '' })
    const source = await checked(call, 'write', from, entryLocation)
    await call.demand(pathNeed('read', source))
    const target = await checked(call, 'write', to, entryLocation)
    // Moving a link or a folder would let a mod change where a checked path leads.
    assertRegular(await fs.lstat(source))
    await fs.mkdir(dirname(target), { recursive: true })
    await writers.run(target, () => fs.rename(source, target))
  }

  async function copy({ from, to }: Move, call: Call): Promise<void> {
    await passGuards(call, '$.fs.copy', 'fs.read', { path: from, as: 'text' })
    await passGuards(call, '$.fs.copy', 'fs.write', { path: to, text: '' })
    const source = await checked(call, 'read', from)
    const target = await checked(call, 'write', to)
    assertRegular(await fs.lstat(source))
    await fs.mkdir(dirname(target), { recursive: true })
    await writers.run(target, async () => {
      const replaced = await statIfThere(target)
      if (replaced) assertRegular(replaced)
      await fs.copyFile(source, target)
    })
  }

  const methods = Object.entries({ read, write, list, exists, stat, remove, rename, copy }).map(([name, method]) => [
    name,
    (input: AtPath & Move & Write, call: Call) =>
      method(input, call).catch((error: unknown) => {
        throw failed(`$.fs.${name}(${input.path ?? input.from})`, error)
      }),
  ])
  return {
    methods: {
      ...(Object.fromEntries(methods) as Noun['methods']),
      ancestors: (request: AncestorsRequest, call: Call) => ancestors(request, call, world),
    },
  }
}

async function describe(folder: string, entry: Dirent): Promise<object> {
  // A file may be gone by now, which is no reason to fail the listing.
  const stats = entry.isFile() ? await fs.lstat(join(folder, entry.name)).catch(() => undefined) : undefined
  const { size = 0, mtimeMs = 0 } = stats ?? {}
  return { name: entry.name, kind: kindOf(entry), size, mtimeMs, isLink: entry.isSymbolicLink() }
}

function kindOf(entry: Dirent | Stats): string {
  if (entry.isFile()) return 'file'
  return entry.isDirectory() ? 'dir' : 'other'
}

function falseIfTaken(error: NodeJS.ErrnoException): false {
  if (error.code === 'EEXIST' && error.syscall === 'open') return false
  throw error
}

/** The volume's clock is coarse. Without this, two quick writes of one size could leave the same version. */
async function keepTimeAhead(realPath: string, earlierMs: number): Promise<void> {
  const { atime, mtimeMs } = await fs.stat(realPath)
  if (mtimeMs < earlierMs + 2) await fs.utimes(realPath, atime, new Date(earlierMs + 2))
}
