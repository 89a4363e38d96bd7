import { createHash } from 'node:crypto'
import { constants, type BigIntStats } from 'node:fs'
import { lstat, mkdir, open, type FileHandle } from 'node:fs/promises'
import { dirname } from 'node:path'
import { systemError } from '../access/paths.js'
import type { Call } from '../shared/world.js'

const { O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_TRUNC, O_WRONLY } = constants

/** Opens a path that has been checked. It follows no link put there since, and never waits on a pipe or a device. */
async function withFile<Result>(
  realPath: string,
  flags: number,
  use: (file: FileHandle, size: number) => Promise<Result>,
): Promise<Result> {
  const file = await open(realPath, flags | O_NOFOLLOW | O_NONBLOCK)
  try {
    const stats = await file.stat()
    assertRegular(stats)
    return await use(file, stats.size)
  } finally {
    await file.close()
  }
}

export function assertRegular(stats: { isFile(): boolean; isDirectory(): boolean }): void {
  if (!stats.isFile()) throw stats.isDirectory() ? systemError('EISDIR') : new Error('not a regular file')
}

/** At most `length` bytes. The size on record is not trusted: the files of /proc claim to be empty. */
export function readRange(realPath: string, offset: number, length: number, call: Call): Promise<Buffer> {
  return withFile(realPath, O_RDONLY, async (file, size) => {
    if (length === 0) return Buffer.alloc(0)
    await call.reserve(Math.min(length, Math.max(0, size - offset)))
    const stream = file.createReadStream({ start: offset, end: offset + length - 1, autoClose: false })
    return Buffer.concat(await stream.toArray())
  })
}

export async function writeBytes(realPath: string, bytes: Buffer, isNew = false): Promise<void> {
  await mkdir(dirname(realPath), { recursive: true })
  await withFile(realPath, O_WRONLY | O_CREAT | (isNew ? O_EXCL : O_TRUNC), (file) => file.writeFile(bytes))
}

/** Of the name itself, not of what it links to. */
export async function statIfThere(path: string): Promise<BigIntStats | undefined> {
  try {
    return await lstat(path, { bigint: true })
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw error
  }
}

/** 0 stands for a file that is absent. */
export function versionOf(stats: BigIntStats | undefined): number {
  if (stats === undefined) return 0
  const { ino, size, mtimeNs, ctimeNs } = stats
  return createHash('sha256').update([ino, size, mtimeNs, ctimeNs].join()).digest().readUIntBE(0, 6) + 1
}
