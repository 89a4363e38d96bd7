import { once } from 'node:events'
import { messageOf } from '../../runtime/base/errors.js'
import { MIB } from '../../runtime/contract/rows/limits.js'
import { streamChannel } from '../rpc/channel.js'
import type { Address } from '../service/listener.js'
import { type Logger, Service } from '../service/service.js'
import { VERSION } from './help.js'
import { readServeFlags } from './serve-flags.js'
import { stderr, stdout } from './terminal.js'
import { EXIT } from './usage.js'

const SIGNALS = ['SIGTERM', 'SIGINT'] as const

/** Lines that nobody reads are dropped instead of being kept. */
const log: Logger = (level, message, details) => {
  if (process.stderr.writableLength < MIB) stderr.json({ time: new Date().toISOString(), level, message, ...details })
}

export async function runServeCommand(args: string[]): Promise<number> {
  const plan = readServeFlags(args)
  if (plan === 'schema') {
    stdout.json((await import('../service/schema.js')).protocolSchema())
    return EXIT.ok
  }
  // Otherwise a mod with the grant `env` or `run` could read it.
  delete process.env.MOD_RUN_TOKEN
  const service = new Service({ ...plan, version: VERSION, log })
  const status = await (plan.address ? servePort(service, plan.address) : serveStdio(service))
  log('info', 'stopped')
  return status
}

async function serveStdio(service: Service): Promise<number> {
  const { capacity, drainMs } = service.options
  const stop = stopSignal()
  await Promise.race([
    service.accept(streamChannel(process.stdin, process.stdout, capacity['message-bytes']), 'stdio'),
    stop,
  ])
  await service.drain()
  process.stdin.destroy()
  // Output that the client never reads would keep the process for good.
  setTimeout(() => process.exit(EXIT.failed), drainMs).unref()
  return EXIT.ok
}

async function servePort(service: Service, address: Address): Promise<number> {
  const { listen } = await import('../service/listener.js')
  const listening = await listen(service, address).catch((error: unknown) =>
    log('error', 'cannot listen', { reason: messageOf(error) }),
  )
  if (!listening) return EXIT.failed
  const stop = stopSignal()
  log('info', 'listening', { url: listening.url, pid: process.pid })
  await stop
  await service.drain()
  await listening.close()
  return EXIT.ok
}

/** Only the first is heard, so a second one ends the process at once. */
async function stopSignal(): Promise<void> {
  const heard = new AbortController()
  const [signal] = await Promise.race(SIGNALS.map((name) => once(process, name, { signal: heard.signal })))
  heard.abort()
  log('info', 'draining', { signal })
}
