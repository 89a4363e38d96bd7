import { constants } from 'node:os'
import { ModError } from '../../../runtime/base/errors.js'
import { PROFILES } from '../../../runtime/contract/profiles.js'
import { refreshLaunchers } from '../../adapters/attaching/launchers.js'
import type { InstallContext } from '../../installed/changes/candidate.js'
import { gather, type Group } from '../../installed/changes/gather.js'
import { modRunHome } from '../../installed/home.js'
import { type LockedMod, readLock } from '../../installed/lock.js'
import { Downloads } from '../../installed/sources/downloads.js'
import type { SourceContents } from '../../installed/sources/contents.js'
import { CompilePool } from '../../pool/compile-pool.js'
import { certainFaults } from '../check/rules.js'
import type { Io } from '../base/io.js'
import { Questions } from './questions.js'
import { EXIT } from '../base/usage.js'

/** One run of `add` or `update`. */
export class InstallJob implements InstallContext {
  readonly home: string = modRunHome()
  readonly compiler: CompilePool = new CompilePool({ cache: undefined })
  readonly downloads: Downloads
  readonly questions: Questions
  readonly #stop = new AbortController()
  #status: number = EXIT.ok

  constructor(
    readonly io: Io,
    readonly isYes: boolean,
  ) {
    this.downloads = new Downloads({ env: process.env, signal: this.#stop.signal })
    this.questions = new Questions(io, this.#stop)
  }

  get signal(): AbortSignal {
    return this.#stop.signal
  }

  /** Resolves to the exit status, and leaves nothing behind. */
  async run(work: () => Promise<void>): Promise<number> {
    void this.io.stopSignal().then((signal) => this.#stop.abort(signal))
    try {
      await work()
      refreshLaunchers(this.home)
      return this.#status
    } catch (error) {
      if (!this.signal.aborted) throw error
      const signal: NodeJS.Signals = this.signal.reason
      return 128 + constants.signals[signal]
    } finally {
      this.questions.close()
      this.downloads.close()
      await this.compiler.close()
    }
  }

  /** Does one mod's part. Its failure is shown, and stops no other mod. */
  async attempt<Value>(name: string, step: () => Promise<Value>): Promise<Value | undefined> {
    this.signal.throwIfAborted()
    try {
      return await step()
    } catch (error) {
      if (this.signal.aborted) throw error
      const isUnnamed = error instanceof ModError && error.plugin === undefined && name !== ''
      this.io.stderr.error(isUnnamed ? new ModError(error.code, { ...error.toJSON(), plugin: name }) : error)
      this.#status = EXIT.notLoaded
      return undefined
    }
  }

  /** Says why a mod stays as it is. */
  leave(message: string): void {
    this.io.stdout.line(['yellow', message])
    this.#status ||= EXIT.failed
  }

  /** Fetches a mod with its dependencies, and refuses one that is sure to fail when a session loads it. */
  async gather(contents: SourceContents, key: string, updated?: LockedMod): Promise<Group> {
    const group = await gather(contents, key, this, updated)
    const mods = [...readLock(this.home), ...group.map(({ mod }) => mod)]
    const addsNouns = mods.some(({ hooks }) => hooks.some(({ pattern }) => pattern === 'engine.create'))
    for (const { mod, footprint } of group) {
      const [fault] = footprint
        ? certainFaults(footprint, { plugin: mod.name, profile: PROFILES.claude, addsNouns })
        : []
      if (fault) throw new ModError(fault.code, fault)
    }
    return group
  }
}
