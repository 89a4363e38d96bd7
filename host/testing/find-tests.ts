import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs'
import { dirname, join, posix, relative, resolve, sep } from 'node:path'
import { ModError } from '../../runtime/base/errors.js'

const TEST_FILE = /\.test\.tsx?$/
const MARKS_OF_A_PLUGIN = ['.claude-plugin/plugin.json', 'qwen-extension.json', 'hooks/hooks.json']

/** What the user named. */
export interface Target {
  /** The mod's folder: absolute, with no link in it. */
  root: string
  /** The one file to run, from `root`. */
  file?: string
}

export function isPluginFolder(dir: string): boolean {
  return MARKS_OF_A_PLUGIN.some((mark) => existsSync(join(dir, mark)))
}

/** `path` is a mod's folder, or a test file somewhere in one. */
export function targetOf(path: string): Target {
  const named = resolve(path)
  if (existsSync(named) && statSync(named).isDirectory()) return { root: realpathSync(named) }
  if (!TEST_FILE.test(named)) throw new ModError('PLUGIN_NOT_FOUND', { message: `${named}: no such plugin folder` })
  if (!existsSync(named)) throw new ModError('NO_TESTS', { message: `${named}: no such test file` })

  const file = realpathSync(named)
  for (let root = dirname(file); root !== dirname(root); root = dirname(root)) {
    if (isPluginFolder(root)) return { root, file: relative(root, file).replaceAll(sep, '/') }
  }
  throw new ModError('PLUGIN_NOT_FOUND', { message: `${named}: this file is in no plugin folder` })
}

/** The files and folders of a mod, from `root`. Links, dot-folders and node_modules are left out. */
export function contentsOf(root: string): { files: string[]; folders: string[] } {
  const files: string[] = []
  const folders = ['.']
  for (const folder of folders) {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      const path = posix.join(folder, entry.name)
      if (entry.isFile()) files.push(path)
      else if (entry.isDirectory() && !entry.name.startsWith('.') && entry.name !== 'node_modules') folders.push(path)
    }
  }
  return { files, folders }
}

/** In path order. */
export function testFilesOf({ root, file }: Target): string[] {
  return file === undefined
    ? contentsOf(root)
        .files.filter((path) => TEST_FILE.test(path))
        .sort()
    : [file]
}
