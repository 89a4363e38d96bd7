import { messageOf } from '../../runtime/base/errors.js'
import { MIB } from '../../runtime/contract/rows/limits.js'
import { streamChannel } from '../rpc/channel.js'
import type { Address } from '../service/listener.js'
import { type Logger, Service } from '../service/service.js'
import { section, VERSION } from './help.js'
import type { Command, Io } from './io.js'
import { readServeFlags } from './serve-flags.js'
import type { Terminal } from './terminal.js'
import { EXIT } from './usage.js'

export const command: Command = {
  help: [
    'Serves sessions over JSON-RPC. docs/service.md has the protocol and every default.',
    ...section('Flags:', [
      ['--stdio', 'Serve one client, one message a line'],
      ['--port N', 'Serve WebSocket clients. Needs a token in MOD_RUN_TOKEN or --token-file'],
      ['--host ADDRESS', 'Where to listen (default: 127.0.0.1)'],
      ['--token-file FILE', 'The bearer token'],
      ['--workers N', 'Shared workers (default: one for each core)'],
      ['--drain-ms N', 'How long open calls may go on when the server stops'],
      ['--ping-ms N', 'How long a WebSocket has to answer a ping'],
      ['--max-NAME N', 'A capacity, such as --max-sessions or --max-connections'],
      ['--schema', "Print the protocol's JSON Schema and exit"],
    ]),
    ...section('What clients may do:', [
      ['--plugins-root DIR', 'Load plugins from under this folder. Without one, none loads'],
      ['--cwd DIR', "Work in or beneath this folder (default: the server's)"],
      ['--allow-NAME[=LIST]', 'Give grants up to these. mod-run --help lists them'],
      ['--limit NAME=N', "Go up to this limit, in place of the profile's"],
      ['--tiers LIST', 'Use the tiers prepend, append or builtin'],
      ['--trust-hooks', "Run the plugins' classic hooks, which are not sandboxed"],
      ['--client-hooks LIST', 'Bring command, http, private-http or prompt hooks'],
    ]),
  ],
  run,
}

async function run(args: string[], io: Io): Promise<number> {
  const plan = readServeFlags(args)
  if (plan === 'schema') {
    io.stdout.json((await import('../service/schema.js')).protocolSchema())
    return EXIT.ok
  }
  // Otherwise a mod with the grant `env` or `run` could read it.
  delete process.env.MOD_RUN_TOKEN
  const log = loggerOn(io.stderr)
  const service = new Service({ ...plan, version: VERSION, log })
  const status = await (plan.address ? servePort(service, plan.address, io) : serveStdio(service, io))
  log('info', 'stopped')
  return status
}

async function serveStdio(service: Service, io: Io): Promise<number> {
  const { capacity, drainMs, log } = service.options
  const stop = stopSignal(io, log)
  await Promise.race([
    service.accept(streamChannel(io.stdin, io.stdout.stream, capacity['message-bytes']), 'stdio'),
    stop,
  ])
  await service.drain()
  io.stdin.destroy()
  // Output that the client never reads would keep the process for good.
  setTimeout(() => process.exit(EXIT.failed), drainMs).unref()
  return EXIT.ok
}

async function servePort(service: Service, address: Address, io: Io): Promise<number> {
  const { log } = service.options
  const { listen } = await import('../service/listener.js')
  const listening = await listen(service, address).catch((error: unknown) =>
    log('error', 'cannot listen', { reason: messageOf(error) }),
  )
  if (!listening) return EXIT.failed
  const stop = stopSignal(io, log)
  log('info', 'listening', { url: listening.url, pid: process.pid })
  await stop
  await service.drain()
  await listening.close()
  return EXIT.ok
}

async function stopSignal(io: Io, log: Logger): Promise<void> {
  log('info', 'draining', { signal: await io.stopSignal() })
}

/** Lines that nobody reads are dropped instead of being kept. */
function loggerOn(stderr: Terminal): Logger {
  return (level, message, details) => {
    if (stderr.stream.writableLength < MIB) stderr.json({ time: new Date().toISOString(), level, message, ...details })
  }
}
