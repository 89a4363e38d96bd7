import { existsSync, type FSWatcher, statSync, watch } from 'node:fs'
import { join, posix } from 'node:path'
import { contentsOf } from './find-tests.js'

/** An editor saves in several steps. */
export const SETTLE_MS = 100
/** Not every JSON file: a report that is written into the folder must not start the next run. */
const INPUT = /\.[cm]?[jt]sx?$|^(\.claude-plugin|hooks)\/.*\.json$|(^|\/)(hooks|qwen-extension)\.json$/

/**
 * Watches a mod's source and manifests, and the `otherFiles`. After a change, close the watchers and call it again.
 * It goes folder by folder: a recursive watch would take in node_modules, and on Linux loses a file that is replaced.
 */
export function watchFolders(
  root: string,
  onChange: () => void,
  otherFiles: () => readonly string[] = () => [],
): FSWatcher[] {
  const folders = [...contentsOf(root).folders, '.claude-plugin'].filter((folder) => existsSync(join(root, folder)))
  const isFolder = (path: string): boolean =>
    folders.includes(path) || statSync(join(root, path), { throwIfNoEntry: false })?.isDirectory() === true
  const watchers: FSWatcher[] = []
  try {
    for (const folder of folders) {
      const watcher = watch(join(root, folder), (event, name) => {
        const path = posix.join(folder, name ?? '.')
        if (INPUT.test(path) || otherFiles().includes(path) || (event === 'rename' && isFolder(path))) onChange()
      })
      watchers.push(watcher.on('error', onChange))
    }
    return watchers
  } catch (error) {
    for (const watcher of watchers) watcher.close()
    throw error
  }
}
