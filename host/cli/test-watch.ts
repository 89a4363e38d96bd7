import { existsSync, type FSWatcher, statSync, watch } from 'node:fs'
import { join, posix } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { contentsOf } from '../testing/find-tests.js'
import type { Terminal } from './terminal.js'

/** An editor saves in several steps. */
const SETTLE_MS = 100
/** Not every JSON file: a report that is written into the folder must not start the next run. */
const INPUT = /\.[cm]?[jt]sx?$|^(\.claude-plugin|hooks)\/.*\.json$|(^|\/)(hooks|qwen-extension)\.json$/

/** Runs now and after each change of the mod, until the process is ended or the mod's folder is gone. */
export async function runOnChanges(root: string, run: () => Promise<unknown>, stderr: Terminal): Promise<never> {
  for (;;) {
    let onChange!: () => void
    const changed = new Promise<void>((resolve) => (onChange = resolve))
    // Watching starts first, so that a change during the run is not missed.
    const watchers = watchFolders(root, onChange)
    await run()
    stderr.line(['dim', 'Waiting for changes. Press Ctrl+C to stop.'])
    await changed
    await sleep(SETTLE_MS)
    for (const watcher of watchers) watcher.close()
  }
}

/** Folder by folder: a recursive watch would take in node_modules, and on Linux loses a file that is replaced. */
function watchFolders(root: string, onChange: () => void): FSWatcher[] {
  const folders = [...contentsOf(root).folders, '.claude-plugin'].filter((folder) => existsSync(join(root, folder)))
  const isFolder = (path: string): boolean =>
    folders.includes(path) || statSync(join(root, path), { throwIfNoEntry: false })?.isDirectory() === true
  return folders.map((folder) =>
    watch(join(root, folder), (event, name) => {
      const path = posix.join(folder, name ?? '.')
      if (INPUT.test(path) || (event === 'rename' && isFolder(path))) onChange()
    }).on('error', onChange),
  )
}
