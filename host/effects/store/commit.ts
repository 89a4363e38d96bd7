import { randomUUID } from 'node:crypto'
import { mkdir, open, readdir, rename, rm, stat } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'

const DRAFT = '.draft'
/** How long another writer's draft is waited for. Only speed depends on it, never safety. */
const PATIENCE_MS = 2000

/**
 * Replaces a file with what `revise` makes of it, durably and as one step among all processes.
 * `revise` reads the file itself, may run more than once, and returns undefined to leave it as it is.
 *
 * A lock file would not do: it must expire to survive `kill -9`, and then a writer that was only slow overwrites newer
 * data. Here a writer creates its draft first, and reads only when no other draft is left. The commit is the renaming
 * of that draft, so a writer whose draft was removed as abandoned cannot commit, and starts again.
 */
export async function commit(
  file: string,
  revise: () => Promise<string | Buffer | undefined>,
  signal: AbortSignal,
): Promise<void> {
  const folder = dirname(file)
  await makeFolder(folder)
  for (let tries = 1; !(await attempt(file, revise)); tries++) {
    await setTimeout(Math.random() * Math.min(2 * tries, 25), undefined, { signal })
  }
  await syncFolder(folder)
}

async function attempt(file: string, revise: () => Promise<string | Buffer | undefined>): Promise<boolean> {
  const draft = join(dirname(file), randomUUID() + DRAFT)
  // Looking first keeps those who wait from getting in each other's way.
  if (!(await isAlone(draft))) return false
  const handle = await open(draft, 'wx', 0o600)
  try {
    if (!(await isAlone(draft))) return false
    const text = await revise()
    if (text === undefined) return true
    await handle.writeFile(text)
    await handle.sync()
    return (await rename(draft, file).then(() => true, unlessMissing)) ?? false
  } finally {
    await handle.close()
    await rm(draft, { force: true })
  }
}

async function isAlone(draft: string): Promise<boolean> {
  const folder = dirname(draft)
  const paths = (await readdir(folder)).map((name) => join(folder, name))
  for (const other of paths.filter((path) => path.endsWith(DRAFT) && path !== draft)) {
    const stats = await stat(other).catch(unlessMissing)
    if (stats && Math.abs(Date.now() - stats.mtimeMs) < PATIENCE_MS) return false
    await rm(other, { force: true })
  }
  return true
}

async function makeFolder(folder: string): Promise<void> {
  const firstMade = await mkdir(folder, { recursive: true, mode: 0o700 })
  if (firstMade === undefined) return
  for (let made = folder; made.length >= firstMade.length; made = dirname(made)) await syncFolder(dirname(made))
}

/** A new name is on the disk only once its folder is. Windows cannot open a folder for this. */
async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return
  const handle = await open(folder, 'r')
  await handle.sync().finally(() => handle.close())
}

export function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT') return undefined
  throw error
}
