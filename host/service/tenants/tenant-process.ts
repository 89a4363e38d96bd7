import { type ChildProcess, fork } from 'node:child_process'
import { connectionClosed } from '../../rpc/channel.js'
import type { RpcPeer } from '../../rpc/peer.js'
import { settlesWithin } from '../../base/waiting.js'
import type { Release, SharedAmounts } from '../admission.js'
import type { Handshake, TokenDigest } from '../entrance.js'
import type { ServiceSettings } from '../service.js'
import { type Handover, ignore, ipcPeer, type ToMain, type ToTenant } from './messages.js'

/** A process that is too busy to answer is left out of a scrape, which must not fail for the other tenants. */
const SCRAPE_MS = 3000
/** After the drain, sessions have their `session.end` and the work that mods asked to wait for. */
const ENDING_MS = 60_000

export interface TenantProcessOptions {
  /** The script and the arguments that make a process call `serveTenant`. */
  command: { script: string; args: string[] }
  settings: ServiceSettings
  take(amounts: SharedAmounts): Release
}

/** The main process's hold on the process of one tenant. All that it has taken is released when it ends. */
export class TenantProcess {
  /** Resolves to the status or the signal. */
  readonly ended: Promise<number | string>
  readonly #child: ChildProcess
  readonly #peer: RpcPeer<ToTenant>
  readonly #ready: Promise<unknown>
  readonly #tickets = new Map<number, Release>()
  readonly #connections = new Map<number, { token: TokenDigest; release: Release }>()
  #lastConnection = 0

  constructor({ command, settings, take }: TenantProcessOptions) {
    // Only `fork` can pass a socket. Detached, it gets no Ctrl+C of the terminal: the main process tells it to drain.
    const child = (this.#child = fork(command.script, command.args, {
      detached: process.platform !== 'win32',
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    }))
    const peer = (this.#peer = ipcPeer<ToTenant, ToMain>((text) => child.send?.(text, ignore), {
      take: ({ ticket, amounts }) => void this.#tickets.set(ticket, take(amounts)),
      release: ({ ticket }) => this.#release(ticket),
      received: ignore,
      closed: ({ connection }) => this.#forget(connection),
    }))
    const receive = (text: unknown): void => void peer.receive(String(text))
    child.on('message', receive)
    this.ended = new Promise<number | string>((resolve) => {
      child.on('error', (error) => resolve(error.message)).on('exit', (status, signal) => resolve(signal ?? status!))
    }).finally(() => {
      child.off('message', receive)
      peer.stopAsking(connectionClosed())
      for (const ticket of this.#tickets.keys()) this.#release(ticket)
      for (const connection of this.#connections.keys()) this.#forget(connection)
    })
    this.#ready = this.configure(settings)
  }

  get pid(): number | undefined {
    return this.#child.pid
  }

  configure(settings: ServiceSettings): Promise<unknown> {
    return this.#peer.request('configure', settings).catch(ignore)
  }

  /** From then on, no byte of the client passes through the main process. */
  async handOver({ request, socket, head }: Handshake, token: TokenDigest, release: Release): Promise<void> {
    const connection = ++this.#lastConnection
    this.#connections.set(connection, { token, release })
    await this.#ready
    const fail = (): void => {
      socket.destroy()
      this.#forget(connection)
    }
    if (!this.#connections.has(connection) || !this.#child.connected) return fail()
    const { authorization: _token, ...headers } = request.headers
    const message: Handover = { connection, method: request.method, headers, head: head.toString('base64') }
    this.#child.send(message, socket, (error) => error && fail())
  }

  /** Ends the connections that came with any other token. */
  keepOnly(tokens: readonly TokenDigest[]): void {
    for (const [connection, { token }] of this.#connections) {
      if (tokens.includes(token)) continue
      this.#forget(connection)
      this.#peer.request('revoke', { connection }).catch(ignore)
    }
  }

  metrics(): Promise<object[]> {
    return this.#peer.request('metrics', null, { signal: AbortSignal.timeout(SCRAPE_MS) }).catch(() => [])
  }

  async drain(drainMs: number): Promise<void> {
    this.#peer.request('drain', null).catch(ignore)
    if (!(await settlesWithin(this.ended, drainMs + ENDING_MS))) this.#child.kill('SIGKILL')
    await this.ended
  }

  #release(ticket: number): void {
    this.#tickets.get(ticket)?.()
    this.#tickets.delete(ticket)
  }

  #forget(connection: number): void {
    this.#connections.get(connection)?.release()
    this.#connections.delete(connection)
  }
}
