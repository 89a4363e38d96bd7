import { appendFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { messageOf } from '../../../runtime/base/errors.js'
import { MIB } from '../../../runtime/contract/rows/limits.js'
import { streamChannel } from '../../rpc/channel.js'
import type { AuditWriter } from '../../service/audit.js'
import type { Entrance, TokenDigest } from '../../service/entrance.js'
import type { Address } from '../../service/listener.js'
import { type Logger, Service } from '../../service/service.js'
import { section, VERSION } from '../base/help.js'
import type { Command, Io } from '../base/io.js'
import { readServeFlags, readToken, type ServePlan } from './flags.js'
import { safeText } from '../../../runtime/base/text.js'
import { EXIT, usageError } from '../base/usage.js'

/** How the main process starts the process of a tenant: this, its name, and the audit file if there is one. */
const AS_TENANT = '--as-tenant'

interface Outputs {
  log: Logger
  audit: AuditWriter
}

/** An entrance, how to read its files again, and what is yet to be said of them. A reading that throws changes nothing. */
type Reloadable = [entrance: Entrance, reload: () => void, warnings?: string[]]

export const command: Command = {
  help: [
    'Serves sessions over JSON-RPC. docs/service.md has every default, and leads to the protocol.',
    ...section('Flags:', [
      ['--stdio', 'Serve one client, one message a line'],
      ['--port N', 'Serve WebSocket clients. Needs a token in MOD_RUN_TOKEN or --token-file'],
      ['--host ADDRESS', 'Where to listen (default: 127.0.0.1)'],
      ['--token-file FILE', 'The bearer token. SIGHUP reads it again, and the tenants too'],
      ['--tenants FILE', 'Serve several teams, each with its own token, roots, grants and room'],
      ['--audit-log FILE', 'Append a line for each session, plugin and refusal'],
      ['--allow-origin URL', 'Let in requests with this Origin header'],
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
      ['--record-dir DIR', 'Have their sessions recorded, to files in this folder'],
      ['--client-hooks LIST', 'Bring command, http, private-http or prompt hooks'],
    ]),
  ],
  run,
}

async function run(args: string[], io: Io): Promise<number> {
  if (args[0] === AS_TENANT && process.send) return serveAsTenant(args[1]!, args[2], io)
  const plan = readServeFlags(args)
  if (plan === 'schema') {
    io.stdout.json((await import('../../service/schema.js')).protocolSchema())
    return EXIT.ok
  }
  const { MOD_RUN_TOKEN: given } = process.env
  // Otherwise a mod with the grant `env` or `run` could read it.
  delete process.env.MOD_RUN_TOKEN
  const token = (): TokenDigest | undefined => readToken(plan.tokenFile, given)
  if (plan.auditFile) demandWritable(plan.auditFile)
  const outputs = outputsOf(io, plan.auditFile)
  const status = await (plan.address
    ? servePort(
        await (plan.tenantsFile === undefined ? withOneToken : withTenants)(plan, token, outputs),
        plan,
        plan.address,
        io,
      )
    : serveStdio(serviceOf(plan, outputs), io))
  outputs.log('info', 'stopped')
  return status
}

function serviceOf({ settings, auditFile }: ServePlan, { log, audit }: Outputs): Service {
  return new Service({ ...settings, version: VERSION, log, audit: auditFile ? audit : undefined })
}

async function withOneToken(
  plan: ServePlan,
  read: () => TokenDigest | undefined,
  outputs: Outputs,
): Promise<Reloadable> {
  const token = read()
  if (!token) throw usageError('A port needs a token. Set MOD_RUN_TOKEN, or name a file with --token-file.')
  const { OneToken } = await import('../../service/one-token.js')
  const entrance = new OneToken(serviceOf(plan, outputs), token)
  return [entrance, () => entrance.setToken(read()!)]
}

async function withTenants(
  plan: ServePlan,
  read: () => TokenDigest | undefined,
  outputs: Outputs,
): Promise<Reloadable> {
  const [{ Tenants }, { readTenants }] = await Promise.all([
    import('../../service/tenants/tenants.js'),
    import('./tenants.js'),
  ])
  const { settings, auditFile, ignored, hasOwnWorkersFlag } = plan
  const script = fileURLToPath(new URL('./cli.cjs', import.meta.url))
  const entrance = new Tenants({
    ...settings,
    ...outputs,
    hasOwnWorkersFlag,
    commandFor: (tenant) => ({ script, args: ['serve', AS_TENANT, tenant, ...(auditFile ? [auditFile] : [])] }),
  })
  const warnings = ignored.map((flag) => `--${flag} is ignored with --tenants. Put "${flag}" in a tenant's entry.`)
  function reload(): void {
    const operator = read()
    const file = readTenants(plan.tenantsFile!, settings.policy, operator)
    warnings.push(...file.warnings, ...entrance.configure(file.tenants, operator))
  }
  reload()
  return [entrance, reload, warnings]
}

async function serveAsTenant(tenant: string, auditFile: string | undefined, io: Io): Promise<number> {
  const { serveTenant } = await import('../../service/tenants/serve-tenant.js')
  // A service manager may signal every process of the server. SIGHUP is meant for the main one.
  await serveTenant(
    { tenant, version: VERSION, ...outputsOf(io, auditFile, tenant) },
    io.stopSignal(() => {}),
  )
  return EXIT.ok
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

async function servePort(
  [entrance, reload, warnings = []]: Reloadable,
  plan: ServePlan,
  address: Address,
  io: Io,
): Promise<number> {
  const { log } = outputsOf(io, undefined)
  const handsOver = plan.tenantsFile !== undefined
  const { listen } = await import('../../service/listener.js')
  const options = { ...address, mostConnections: plan.settings.capacity.connections, handsOver, log }
  const listening = await listen(entrance, options).catch((error: unknown) =>
    log('error', 'cannot listen', { reason: messageOf(error) }),
  )
  if (!listening) return EXIT.failed
  const warn = (): void => warnings.splice(0).forEach((reason) => log('warn', 'tenants', { reason }))
  function onHangUp(): void {
    try {
      if (entrance.isDraining) return
      reload()
      warn()
      log('info', 'reloaded')
    } catch (error) {
      log('error', 'not reloaded', { reason: messageOf(error) })
    }
  }
  // In a terminal, and with no file to read again, SIGHUP can only mean that the terminal has closed.
  const hasNoFile = !handsOver && plan.tokenFile === undefined
  const stop = stopSignal(io, log, hasNoFile && io.stderr.stream.isTTY ? undefined : onHangUp)
  log('info', 'listening', { url: listening.url, pid: process.pid })
  warn()
  await stop
  await entrance.drain()
  await listening.close()
  return EXIT.ok
}

async function stopSignal(io: Io, log: Logger, onHangUp?: () => void): Promise<void> {
  log('info', 'draining', { signal: await io.stopSignal(onHangUp) })
}

function demandWritable(file: string): void {
  try {
    appendFileSync(file, '', { mode: 0o600 })
  } catch (error) {
    throw usageError(`--audit-log takes a file to append to: ${messageOf(error)}`)
  }
}

function outputsOf({ stderr }: Io, auditFile: string | undefined, tenant?: string): Outputs {
  const lineOf = (level: string, message: string, details?: object): object => {
    return { time: new Date().toISOString(), level, message, tenant, ...details }
  }
  // Lines that nobody reads are dropped instead of being kept.
  const write = (line: object): void => void (stderr.stream.writableLength < MIB && stderr.json(line))
  return {
    log: (level, message, details) => write(lineOf(level, message, details)),
    audit(message, details) {
      const line = lineOf('audit', message, details)
      if (!auditFile) return write(line)
      try {
        // Opened for each line, so the file can be moved away at any time, and several processes can append to it.
        appendFileSync(auditFile, `${safeText(JSON.stringify(line))}\n`, { mode: 0o600 })
      } catch (error) {
        write({ ...line, notWritten: messageOf(error) })
      }
    },
  }
}
