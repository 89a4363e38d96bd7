import { Semaphore } from '../../runtime/base/semaphore.js'
import type { Oversight, PluginRecord } from '../session/oversight.js'
import type { Release, SharedAmounts } from './admission.js'
import type { AuditDetails, AuditEvent } from './audit.js'
import type { ClientConnection } from './connection.js'

/** Audits one session, and holds the room that it takes beyond its options. */
export class Overseer implements Oversight {
  readonly isConfined: boolean
  readonly #connection: ClientConnection
  readonly #session: string
  readonly #ended: AbortSignal
  readonly #held: Release[] = []
  /** The plugins whose source names a Client. Each gets a second realm, which counts from the first mount on. */
  readonly #withClients = new Set<string>()
  readonly #counting = new Semaphore(1)
  #clientRealms = 0
  #hasMounted = false

  constructor(connection: ClientConnection, session: string, ended: AbortSignal) {
    this.isConfined = connection.service.options.policy.isOfTenant
    this.#connection = connection
    this.#session = session
    this.#ended = ended
    ended.addEventListener('abort', () => this.#releaseIfEnded())
  }

  record(event: AuditEvent, details: AuditDetails): void {
    this.#connection.audit(event, { session: this.#session, ...details })
  }

  /** A tenant's own counts are kept here, and the totals of all tenants in the server's main process. */
  async takeFromTotals(amounts: SharedAmounts): Promise<void> {
    const release = await this.#connection.service.options.takeFromTotals?.(amounts)
    if (release) this.#held.push(release)
    this.#releaseIfEnded()
  }

  async admit({ name, hasClients }: PluginRecord): Promise<void> {
    if (!hasClients || !this.isConfined || this.#withClients.has(name)) return
    if (this.#hasMounted) await this.#countClientRealms(1)
    this.#withClients.add(name)
  }

  async beforeMount(): Promise<void> {
    await this.#countClientRealms(0)
    this.#hasMounted = true
  }

  loaded({ name, version, root, digest }: PluginRecord): void {
    this.record('plugin loaded', { plugin: name, version, dir: root, digest })
  }

  readonly grantRefused = ({ plugin, grant, event }: { plugin: string; grant: string; event?: string }): void =>
    this.record('grant refused', { plugin, grant, event })

  #countClientRealms(coming: number): Promise<void> {
    return this.#counting.run(async () => {
      const realms = this.#withClients.size + coming - this.#clientRealms
      if (realms <= 0) return
      const release = this.#connection.hold({ realms, bytes: 0 })
      await this.takeFromTotals({ realms }).catch((error: unknown) => {
        release()
        throw error
      })
      this.#held.push(release)
      this.#clientRealms += realms
      this.#releaseIfEnded()
    })
  }

  #releaseIfEnded(): void {
    if (this.#ended.aborted) for (const release of this.#held.splice(0)) release()
  }
}
