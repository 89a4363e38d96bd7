import type { Registration } from '../../runtime/contract/matcher.js'
import type { PluginSource } from '../../runtime/wire/session-messages.js'
import type { Plugin } from '../plugins/discover.js'

/** A mod of a session. A guard that is not `loaded` stays in the worker with no code, and refuses what it hooks. */
export interface Member {
  /** Absent for a guard that the host declared unavailable. */
  readonly plugin: Plugin | undefined
  readonly source: PluginSource
  readonly status: 'loaded' | 'refused' | 'unloaded'
  readonly crashes: number
}

export function outOfService(member: Member, status: 'refused' | 'unloaded', hooks: Registration[]): Member {
  return { ...member, status, source: { ...member.source, tombstone: hooks } }
}

/** Decides what to load after a realm or a worker was lost, and when to give up. It loads nothing itself. */
export class RecoveryPlan {
  /** The plugins that have now crashed too often. */
  readonly unloaded: string[] = []
  readonly #members: Map<string, Member>
  readonly #changed = new Set<string>()
  readonly #crashLimit: number
  readonly #hooksOf: (plugin: string) => Registration[]
  #unexplainedFailures = 0

  constructor(members: ReadonlyMap<string, Member>, crashLimit: number, hooksOf: (plugin: string) => Registration[]) {
    this.#members = new Map(members)
    this.#crashLimit = crashLimit
    this.#hooksOf = hooksOf
  }

  /** The members to load or to drop, as they will then stand. */
  get changes(): Member[] {
    return [...this.#members.values()].filter(({ source }) => this.#changed.has(source.name))
  }

  workerLost(): void {
    for (const name of this.#members.keys()) this.#changed.add(name)
  }

  /** Returns false unless `name` is a plugin whose code was running. */
  crashed(name = ''): boolean {
    const member = this.#members.get(name)
    if (member?.status !== 'loaded') return false
    const counted = { ...member, crashes: member.crashes + 1 }
    const staysOut = counted.crashes >= this.#crashLimit
    this.#members.set(name, staysOut ? outOfService(counted, 'unloaded', this.#hooksOf(name)) : counted)
    this.#changed.add(name)
    if (staysOut) this.unloaded.push(name)
    return true
  }

  /** After a load that failed: whether another is worth trying. */
  mayRetry(culprit: string | undefined): boolean {
    return this.crashed(culprit) || ++this.#unexplainedFailures < this.#crashLimit
  }
}
