import { MIB } from '../../runtime/contract/rows/limits.js'
import type { WorkerTask } from '../../runtime/wire/session-messages.js'
import { type WorkerLease, WorkerPool } from '../pool/worker-pool.js'
import { refusal } from '../rpc/errors.js'

/** Each is set by the flag `--max-<name>`. */
export const CAPACITY = {
  connections: { most: 1024, of: 'open connections' },
  sessions: { most: 2048, of: 'open sessions' },
  realms: { most: 4096, of: 'plugins of all open sessions' },
  drawings: { most: 4096, of: 'mounted drawings' },
  'own-workers': { most: 8, of: 'sessions that were moved to a worker of their own' },
  calls: { most: 16_384, of: 'open requests, in both directions' },
  'held-bytes': { most: 512 * MIB, of: 'bytes of open requests, sessions and drawings' },
  'connection-calls': { most: 4096, of: 'open requests of one connection' },
  'connection-bytes': { most: 64 * MIB, of: 'bytes held for one connection, and bytes that it has not read' },
  'message-bytes': { most: 16 * MIB, of: 'bytes of one message' },
} as const

export type Resource = keyof typeof CAPACITY
export type Capacity = Record<Resource, number>
export type Release = () => void
export type SharedAmounts = Partial<Pick<Capacity, 'sessions' | 'realms'>>

export function overloaded(resource: Resource, most: number, isOfTenant: boolean): Error {
  const full = isOfTenant ? 'This tenant has used up its share: its' : 'The server is overloaded:'
  return refusal('OVERLOADED', `${full} --max-${resource} allows ${most} ${CAPACITY[resource].of}.`)
}

/** Counts what is in use, and refuses at once what does not fit. Nothing ever waits for room. */
export class Admission {
  /** A function, because a tenant's share changes when the tenants file does. */
  readonly #capacity: () => Capacity
  readonly #isOfTenant: boolean
  readonly #used = new Map<Resource, number>()
  readonly #onRefusal: (resource: Resource) => void

  constructor(capacity: () => Capacity, isOfTenant: boolean, onRefusal: (resource: Resource) => void) {
    this.#capacity = capacity
    this.#isOfTenant = isOfTenant
    this.#onRefusal = onRefusal
  }

  used(resource: Resource): number {
    return this.#used.get(resource) ?? 0
  }

  /** Takes all of it or none. Releasing twice is harmless. */
  take(amounts: Partial<Capacity>): Release {
    const names = Object.keys(amounts) as Resource[]
    const capacity = this.#capacity()
    const full = names.find((name) => amounts[name]! > 0 && this.used(name) + amounts[name]! > capacity[name])
    if (full) {
      this.#onRefusal(full)
      throw overloaded(full, capacity[full], this.#isOfTenant)
    }
    for (const name of names) this.#used.set(name, this.used(name) + amounts[name]!)
    return () => {
      for (const name of names.splice(0)) this.#used.set(name, this.used(name) - amounts[name]!)
    }
  }
}

/** Without a bound, each session that spins would earn a thread. */
export class AdmittingPool extends WorkerPool {
  readonly #admission: Admission

  constructor(sharedThreads: number | undefined, admission: Admission) {
    super(sharedThreads)
    this.#admission = admission
  }

  override lease(task: Omit<WorkerTask, 'heartbeat'>): WorkerLease {
    if (task.isShared) return super.lease(task)
    const release = this.#admission.take({ 'own-workers': 1 })
    try {
      const lease = super.lease(task)
      lease.branch.onClose(release)
      return lease
    } catch (error) {
      release()
      throw error
    }
  }
}
