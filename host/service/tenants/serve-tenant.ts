import { IncomingMessage } from 'node:http'
import { Socket } from 'node:net'
import { join } from 'node:path'
import { defaultCacheDirectory } from '../../../compiler/cache.js'
import type { Release, SharedAmounts } from '../admission.js'
import { Service, type ServiceOptions, type ServiceSettings } from '../service.js'
import { serveWebSocket } from '../websocket.js'
import { type Handover, ignore, ipcPeer, type ToMain, type ToTenant } from './messages.js'

type TenantOptions = Omit<ServiceOptions, keyof ServiceSettings> & { tenant: string }

/** The whole life of a tenant's process: a service of its own, on the sockets that the main process hands it. */
export async function serveTenant(options: TenantOptions, stop: Promise<unknown>): Promise<void> {
  const revocations = new Map<number, AbortController>()
  let service: Service | undefined
  let lastTicket = 0
  let onDrain: () => void
  const drain = new Promise<void>((resolve) => (onDrain = resolve))

  const main = ipcPeer<ToMain, ToTenant>((text) => process.send!(text, undefined, {}, ignore), {
    configure(settings) {
      if (service) return service.configure(settings)
      // A cache in common would show by its speed what another tenant has compiled, and lose its entries to a flood.
      const cache = join(defaultCacheDirectory(), 'tenants', options.tenant)
      service = new Service({ ...options, ...settings, cache, takeFromTotals })
      service.metrics.watchProcess()
    },
    revoke: ({ connection }) => revocations.get(connection)?.abort(),
    metrics: async () => service?.metrics.registry.getMetricsAsJSON() ?? [],
    drain: () => onDrain(),
  })

  async function takeFromTotals(amounts: SharedAmounts): Promise<Release> {
    const ticket = ++lastTicket
    await main.request('take', { ticket, amounts })
    return () => void main.request('release', { ticket }).catch(ignore)
  }

  async function takeOver({ connection, method, headers, head }: Handover, socket: unknown): Promise<void> {
    const onClose = (): void => {
      revocations.delete(connection)
      main.request('closed', { connection }).catch(ignore)
    }
    // A socket that closed on its way arrives as nothing.
    if (!(socket instanceof Socket)) return onClose()
    socket.on('error', () => socket.destroy()).once('close', onClose)
    const revocation = new AbortController()
    revocations.set(connection, revocation)
    // The main process reads its copy of the socket until it closes it, and would swallow the client's first message.
    await main.request('received', null).catch(ignore)
    if (!service || service.isDraining || revocation.signal.aborted) return void socket.destroy()
    const request = Object.assign(new IncomingMessage(socket), { method, headers })
    serveWebSocket(service, { request, socket, head: Buffer.from(head, 'base64') }, revocation.signal)
  }

  process.on(
    'message',
    (message: string | Handover, socket) =>
      void (typeof message === 'string' ? main.receive(message) : takeOver(message, socket)),
  )
  // The main process was killed, and nothing could revoke a token any longer.
  process.on('disconnect', () => process.exit(1))
  await Promise.race([drain, stop])
  await service?.drain()
  process.channel?.unref()
}
