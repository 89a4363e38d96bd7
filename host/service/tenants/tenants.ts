import { availableParallelism } from 'node:os'
import { AggregatorRegistry } from 'prom-client'
import { Admission, type Capacity, type Release, type Resource } from '../admission.js'
import { AuditLog, type AuditWriter } from '../audit.js'
import type { Entrance, Handshake, TokenDigest, TokenHolder } from '../entrance.js'
import { Metrics } from '../metrics.js'
import type { Policy } from '../policy.js'
import type { Logger, ServiceSettings } from '../service.js'
import { divide, newAccount, takeFromTotals } from './shares.js'
import { TenantProcess, type TenantProcessOptions } from './tenant-process.js'

/** One entry of the tenants file. */
export interface TenantEntry {
  name: string
  tokens: readonly TokenDigest[]
  origins: readonly string[]
  policy: Policy
  capacity: Partial<Capacity>
  workers: number | undefined
}

export interface TenantsOptions extends Omit<ServiceSettings, 'policy'> {
  log: Logger
  audit: AuditWriter
  /** Without `--max-own-workers`, there is one for each tenant if that is more than the default. */
  hasOwnWorkersFlag: boolean
  commandFor(tenant: string): TenantProcessOptions['command']
}

type TakeFromTotals = (amounts: Partial<Capacity>, onRefusal: (resource: Resource) => void) => Release

/**
 * A server with tenants. Each has a process of its own, so it shares no thread, heap or queue with another, and
 * whatever ends that process ends nobody else. This process checks tokens, counts the totals and gathers the metrics.
 */
export class Tenants implements Entrance {
  readonly metrics = new Metrics()
  readonly #options: TenantsOptions
  /** Those that have left the file stay until their sessions have ended. */
  readonly #all = new Set<Tenant>()
  #listed = new Map<string, Tenant>()
  #holders = new Map<TokenDigest, TokenHolder>()
  #draining: Promise<void> | undefined

  constructor(options: TenantsOptions) {
    this.#options = options
  }

  get isDraining(): boolean {
    return this.#draining !== undefined
  }

  /** Open sessions keep what they were given. Only a connection whose token no longer holds is ended. Returns warnings. */
  configure(entries: readonly TenantEntry[], operator: TokenDigest | undefined): string[] {
    const { capacity: flags, hasOwnWorkersFlag, workers = availableParallelism(), drainMs, pingMs } = this.#options
    const totals = { ...flags, 'own-workers': Math.max(flags['own-workers'], hasOwnWorkersFlag ? 0 : entries.length) }
    const { shares, warnings } = divide(
      totals,
      entries.map(({ capacity }) => capacity),
    )
    const before = this.#listed
    this.#listed = new Map()
    this.#holders = new Map()
    for (const [index, entry] of entries.entries()) {
      const { capacity, reserved } = shares[index]!
      const ownWorkers = entry.workers ?? Math.max(1, Math.floor(workers / entries.length))
      const settings = { policy: entry.policy, capacity, workers: ownWorkers, drainMs, pingMs }
      const tenant = before.get(entry.name) ?? this.#add(entry.name, settings)
      tenant.account.reserved = reserved
      tenant.configure(entry, settings)
      this.#listed.set(entry.name, tenant)
      for (const token of entry.tokens) this.#holders.set(token, tenant)
    }
    for (const [name, tenant] of before) {
      if (!this.#listed.has(name)) void tenant.remove().then(() => this.#all.delete(tenant))
    }
    if (operator) this.#holders.set(operator, { metrics: this.metrics, scrape: () => this.#scrape() })
    return warnings
  }

  holderOf(token: TokenDigest): TokenHolder | undefined {
    return this.#holders.get(token)
  }

  drain(): Promise<void> {
    return (this.#draining ??= Promise.all([...this.#all].map((tenant) => tenant.drain())).then(() => {}))
  }

  #add(name: string, settings: ServiceSettings): Tenant {
    const tenant: Tenant = new Tenant(name, settings, this.#options, (amounts, onRefusal) => {
      const accounts = [...this.#all].map(({ account }) => account)
      return takeFromTotals(this.#options.capacity, accounts, tenant.account, amounts, onRefusal)
    })
    this.#all.add(tenant)
    return tenant
  }

  async #scrape(): Promise<string> {
    const tenants = await Promise.all([...this.#listed.values()].map((tenant) => tenant.series()))
    return AggregatorRegistry.aggregate([await this.metrics.registry.getMetricsAsJSON(), ...tenants.flat()]).metrics()
  }
}

/** One tenant as the main process knows it. Its process starts with its first connection, and again if it has ended. */
class Tenant implements TokenHolder {
  readonly tenant: string
  readonly metrics: Metrics
  readonly account = newAccount()
  origins: readonly string[] = []
  readonly #options: TenantsOptions
  readonly #settings: ServiceSettings
  readonly #admission: Admission
  readonly #audit: AuditLog
  readonly #take: (amounts: Partial<Capacity>) => Release
  #process: TenantProcess | undefined
  #scraping: Promise<string> | undefined

  constructor(tenant: string, settings: ServiceSettings, options: TenantsOptions, take: TakeFromTotals) {
    const onRefusal = (limit: Resource): void => this.metrics.overloads.inc({ limit })
    this.tenant = tenant
    this.metrics = new Metrics(tenant)
    this.#options = options
    this.#settings = settings
    this.#admission = new Admission(() => this.#settings.capacity, true, onRefusal)
    this.#audit = new AuditLog((message, details) => options.audit(message, { tenant, ...details }))
    this.#take = (amounts): Release => take(amounts, onRefusal)
    this.metrics.watch(this.#admission)
  }

  configure({ tokens, origins }: TenantEntry, settings: ServiceSettings): void {
    this.origins = origins
    Object.assign(this.#settings, settings)
    void this.#process?.configure(settings)
    this.#process?.keepOnly(tokens)
  }

  connect(handshake: Handshake, token: TokenDigest): void {
    const held: Release[] = []
    const release = (): void => held.forEach((each) => each())
    try {
      held.push(this.#admission.take({ connections: 1 }))
      held.push(this.#take({ connections: 1 }))
      void (this.#process ??= this.#start()).handOver(handshake, token, release)
    } catch (error) {
      release()
      this.#audit.record('call refused', { method: 'connect', code: 'OVERLOADED' })
      throw error
    }
  }

  /** Scrapes at the same time share an answer, so that many of them cost the main process little. */
  scrape(): Promise<string> {
    return (this.#scraping ??= this.series()
      .then((series) => AggregatorRegistry.aggregate(series).metrics())
      .finally(() => (this.#scraping = undefined)))
  }

  series(): Promise<object[][]> {
    return Promise.all([this.metrics.registry.getMetricsAsJSON(), this.#process?.metrics() ?? []])
  }

  remove(): Promise<void> {
    this.account.reserved = newAccount().reserved
    this.#process?.keepOnly([])
    return this.drain()
  }

  async drain(): Promise<void> {
    await this.#process?.drain(this.#settings.drainMs)
    this.#audit.flush()
  }

  #start(): TenantProcess {
    const { tenant } = this
    const { commandFor, log } = this.#options
    const started = new TenantProcess({ command: commandFor(tenant), settings: this.#settings, take: this.#take })
    log('info', 'tenant process started', { tenant, pid: started.pid })
    void started.ended.then((status) => {
      this.#process = undefined
      if (status === 0) return
      this.metrics.countCrash()
      log('error', 'tenant process lost', { tenant, status })
    })
    return started
  }
}
