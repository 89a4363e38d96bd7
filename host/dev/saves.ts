import type { FSWatcher } from 'node:fs'
import { SETTLE_MS, watchFolders } from '../testing/watch-folders.js'

const RETRY_MS = 500

export interface SaveListener {
  /** Files to watch besides source and manifests, from a mod's folder. */
  otherFiles(): readonly string[]
  onSave(): void
  /** Called once when the watch is lost, as with a folder that is gone. It is tried again until it works. */
  onError(error: unknown): void
}

/** Tells of saves in the mods' folders, once each has settled. */
export class Saves {
  readonly #dirs: readonly string[]
  readonly #listener: SaveListener
  #watchers: FSWatcher[] = []
  #timer: NodeJS.Timeout | undefined
  #isLost = false
  /** Resolves once a save that has begun has been told of. */
  settled: Promise<void> = Promise.resolve()

  constructor(dirs: readonly string[], listener: SaveListener) {
    this.#dirs = dirs
    this.#listener = listener
    this.#watch()
  }

  close(): void {
    clearTimeout(this.#timer)
    for (const watcher of this.#watchers.splice(0)) watcher.close()
  }

  #watch(): void {
    try {
      for (const dir of this.#dirs)
        this.#watchers.push(
          ...watchFolders(
            dir,
            () => this.#tellAfter(SETTLE_MS),
            () => this.#listener.otherFiles(),
          ),
        )
      this.#isLost = false
    } catch (error) {
      if (!this.#isLost) this.#listener.onError(error)
      this.#isLost = true
      this.#tellAfter(RETRY_MS)
    }
  }

  /** The watch starts afresh before the listener reads the files, so that it misses nothing and has new folders. */
  #tellAfter(ms: number): void {
    this.close()
    this.settled = new Promise((resolve) => {
      this.#timer = setTimeout(() => {
        this.#watch()
        if (!this.#isLost) this.#listener.onSave()
        resolve()
      }, ms)
    })
  }
}
