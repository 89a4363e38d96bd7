import { setTimeout as sleep } from 'node:timers/promises'
import { SETTLE_MS, watchFolders } from '../../testing/watch-folders.js'
import type { Terminal } from '../../terminal/terminal.js'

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
