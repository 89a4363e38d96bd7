import { createHash } from 'node:crypto'
import * as fs from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname, join, relative } from 'node:path'
import { ModError } from '../../../runtime/base/errors.js'

/** How long a copy outlives its replacement. Sessions that are running still load files from it. */
const KEPT_MS = 7 * 24 * 60 * 60 * 1000
/** Declarations, source maps, manuals and TypeScript's own programs, none of which a session loads. */
const UNUSED = /\.(?:[cm]?ts|map)$|(?<!licen[cs]e)\.md$|[/\\]typescript[/\\]lib[/\\](?!typescript\.js$)/i
const LIST = 'files.json'

/** Copies the package at `root`, with the packages that it loads, and gives the copy's folder. Each build has its own. */
export function copyRuntime(home: string, root: string): string {
  const runtimes = join(home, 'runtimes')
  const target = join(runtimes, digestOfBuild(root))
  if (isWhole(target)) return target
  fs.mkdirSync(runtimes, { recursive: true, mode: 0o700 })
  const draft = fs.mkdtempSync(join(runtimes, 'draft-'))
  try {
    const copied = ['package.json', ...builtFiles(root)].map((file) => copy(join(root, file), join(draft, file)))
    const externals: string[] = JSON.parse(fs.readFileSync(join(root, 'dist/externals.json'), 'utf8'))
    copied.push(...copyPackages(externals, root, draft))
    const sizes = Object.fromEntries(copied.map((path) => [relative(draft, path), fs.statSync(path).size]))
    fs.writeFileSync(join(draft, LIST), JSON.stringify({ format: 1, sizes }))
    // Another command may have made the same copy in the meantime.
    if (!isWhole(target)) fs.rmSync(target, { recursive: true, force: true })
    fs.renameSync(draft, target)
  } catch (error) {
    if (!isWhole(target)) throw error
  } finally {
    fs.rmSync(draft, { recursive: true, force: true })
  }
  return target
}

/** Removes the copies that were replaced long ago. */
export function sweepRuntimes(current: string, previous: string | undefined): void {
  if (previous && fs.existsSync(previous)) fs.utimesSync(previous, new Date(), new Date())
  for (const name of fs.readdirSync(dirname(current))) {
    const path = join(dirname(current), name)
    const stats = fs.statSync(path, { throwIfNoEntry: false })
    if (path !== current && stats && Date.now() - stats.mtimeMs > KEPT_MS) fs.rmSync(path, { recursive: true })
  }
}

/** A crash or a full disk can leave a file short, so sizes count too. */
export function isWhole(runtime: string): boolean {
  try {
    const { sizes }: { sizes: Record<string, number> } = JSON.parse(fs.readFileSync(join(runtime, LIST), 'utf8'))
    return Object.entries(sizes).every(([file, size]) => fs.statSync(join(runtime, file)).size === size)
  } catch {
    return false
  }
}

function builtFiles(root: string): string[] {
  return filesIn(join(root, 'dist')).map((path) => relative(root, path))
}

function digestOfBuild(root: string): string {
  const hash = createHash('sha256')
  for (const file of ['package.json', ...builtFiles(root)]) hash.update(file).update(fs.readFileSync(join(root, file)))
  return hash.digest('hex').slice(0, 16)
}

function filesIn(folder: string): string[] {
  return fs
    .readdirSync(folder)
    .sort()
    .map((name) => join(folder, name))
    .filter((path) => basename(path) !== 'node_modules' && !UNUSED.test(path))
    .flatMap((path) => (fs.statSync(path).isDirectory() ? filesIn(path) : path))
}

function copy(from: string, to: string): string {
  fs.mkdirSync(dirname(to), { recursive: true })
  fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE)
  return to
}

/** Each package is copied once, and linked into those that need it. So two versions of one name never meet. */
function copyPackages(externals: readonly string[], root: string, draft: string): string[] {
  const copies = new Map<string, string>()
  const copied: string[] = []
  function link(name: string, user: string, userCopy: string): void {
    const source = packageFolder(name, user)
    const isNew = !copies.has(source)
    const target = copies.get(source) ?? join(draft, 'packages', String(copies.size), 'node_modules', name)
    copies.set(source, target)
    const path = join(userCopy, 'node_modules', name)
    fs.mkdirSync(dirname(path), { recursive: true })
    fs.symlinkSync(relative(dirname(path), target), path)
    if (!isNew) return
    for (const file of filesIn(source)) copied.push(copy(file, join(target, relative(source, file))))
    const { dependencies = {} } = JSON.parse(fs.readFileSync(join(source, 'package.json'), 'utf8'))
    for (const needed of Object.keys(dependencies)) if (!needed.startsWith('@types/')) link(needed, source, target)
  }
  for (const name of externals) link(name, root, draft)
  return copied
}

/** `require.resolve` cannot be asked for a package.json that `exports` hides. */
function packageFolder(name: string, user: string): string {
  const folders = createRequire(join(user, 'package.json')).resolve.paths(`${name}/`) ?? []
  const found = folders.map((folder) => join(folder, name)).find((path) => fs.existsSync(join(path, 'package.json')))
  if (found) return fs.realpathSync(found)
  throw new ModError('ATTACH_FAILED', { message: `This installation of mod-run lacks the package ${name}.` })
}
