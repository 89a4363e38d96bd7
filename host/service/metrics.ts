import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client'
import { type Admission, CAPACITY, type Resource } from './admission.js'

const GAUGED: readonly Resource[] = [
  'connections',
  'sessions',
  'realms',
  'drawings',
  'own-workers',
  'calls',
  'held-bytes',
]
const SECONDS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60]

/** No label takes text from a client or a mod, so the number of series is bounded. */
export class Metrics {
  readonly registry = new Registry()
  readonly requests = new Histogram({
    ...this.#named('request_seconds', 'Requests of clients'),
    labelNames: ['method', 'outcome'],
    buckets: SECONDS,
  })
  readonly overloads = new Counter({
    ...this.#named('overloads_total', 'Refusals at a --max-* limit'),
    labelNames: ['limit'],
  })
  readonly rejections = new Counter({
    ...this.#named('rejections_total', 'HTTP requests and upgrades that were refused'),
    labelNames: ['status'],
  })
  readonly failures = new Counter({ ...this.#named('failures_total', 'Failures of mods'), labelNames: ['kind'] })
  readonly recoveries = new Counter(this.#named('recoveries_total', 'Realms and workers that sessions have lost'))
  readonly dropped = new Counter(
    this.#named('dropped_reports_total', 'Logs and traces that a slow client was not sent'),
  )

  #crashes: Counter | undefined

  /** With a tenant, each series has its name as a label. */
  constructor(tenant?: string) {
    if (tenant === undefined) return
    this.registry.setDefaultLabels({ tenant })
    this.#crashes = new Counter(this.#named('tenant_crashes_total', "Unplanned ends of a tenant's process"))
  }

  countCrash(): void {
    this.#crashes?.inc()
  }

  /** Adds a gauge for what each of the totals counts. */
  watch(admission: Admission): void {
    for (const name of GAUGED) this.gauge(name.replace('-', '_'), CAPACITY[name].of, () => admission.used(name))
  }

  gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({ ...this.#named(name, help), collect: () => gauge.set(read()) })
  }

  /** Adds the standard `process_*` and `nodejs_*` series, which cost a timer. */
  watchProcess(): void {
    collectDefaultMetrics({ register: this.registry })
  }

  #named(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    return { name: `mod_run_${name}`, help, registers: [this.registry] }
  }
}
