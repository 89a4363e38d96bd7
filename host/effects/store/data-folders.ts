import { mkdir, mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { dataFolderOf } from './folder.js'

/** The folders that `CLAUDE_PLUGIN_DATA` names. Without a store, they last until `close`. */
export class DataFolders {
  readonly #store: string | undefined
  #scratch: Promise<string> | undefined

  constructor(store: string | undefined) {
    this.#store = store
  }

  async of(pluginId: string): Promise<string> {
    const folder = dataFolderOf(this.#store ?? (await this.scratch()), pluginId)
    await mkdir(folder, { recursive: true, mode: 0o700 })
    return folder
  }

  /** A temporary folder, which `close` removes. */
  scratch(): Promise<string> {
    return (this.#scratch ??= mkdtemp(join(tmpdir(), 'mod-run-')))
  }

  async close(): Promise<void> {
    const folder = await this.#scratch?.catch(() => undefined)
    if (folder !== undefined) await rm(folder, { recursive: true, force: true })
  }
}
