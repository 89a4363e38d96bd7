import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { Readable, Writable } from 'node:stream'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { runInThisContext } from 'node:vm'

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url))
const AS_TERMINAL = 'data:text/javascript,Object.assign(process.stdout,{isTTY:true,hasColors:()=>false})'

/** The exports of the built host/cli/bin.ts. Its source would not find the workers, which lie beside the bundle. */
async function loadBundle() {
  const url = pathToFileURL(`${PROJECT}dist/cli.bundle`)
  const bundle: any = { exports: {} }
  runInThisContext(readFileSync(url, 'utf8'), url.href)(bundle, createRequire(url), url.href)
  // Never closed, so that TypeScript loads once.
  const host = (await bundle.exports.loadLibrary()).createHost()
  return { ...bundle.exports, host }
}

const textOf = (input) => (typeof input === 'string' ? input : JSON.stringify(input))

/** `lines` is standard output as JSON Lines. */
function outcome(fields) {
  const lines = () =>
    fields.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
  return Object.defineProperty(fields, 'lines', { get: lines })
}

/**
 * Runs the built CLI in this process, or in one of its own if it needs another `cwd` or `env`.
 * `input` is standard input: a text, or events to write as JSON. `terminal` makes standard output a terminal.
 */
export async function cli(args, options: any = {}): Promise<any> {
  if (options.cwd || options.env) return spawnCli(args, options)
  const { input = '', terminal = false, commands } = options
  const { main, Terminal } = await (globalThis.builtCli ??= loadBundle())
  const written = { stdout: '', stderr: '' }
  const output = (name, isTTY) => {
    const write = (chunk, _encoding, done) => ((written[name] += chunk), done())
    return new Terminal(Object.assign(new Writable({ write }), { isTTY }))
  }
  const io = {
    stdin: options.stdin ?? Readable.from([Buffer.from(textOf(input))]),
    stdout: output('stdout', terminal),
    stderr: output('stderr', false),
    stopSignal: () => new Promise(() => {}),
  }
  const status = await main(args, io, commands)
  return outcome({ status, ...written })
}

/** Like `cli`, in a process of its own. `env` adds to the environment. */
export function spawnCli(args, { input = '', terminal = false, cwd = PROJECT, env }: any = {}): Promise<any> {
  const command = [...(terminal ? ['--import', AS_TERMINAL] : []), `${PROJECT}dist/cli.cjs`, ...args]
  return new Promise((resolve) => {
    const child = execFile(
      process.execPath,
      command,
      { cwd, env: { ...process.env, ...env } },
      (_error, stdout, stderr) =>
        resolve(outcome({ status: child.exitCode, signal: child.signalCode, stdout, stderr })),
    )
    // A run that is refused may end before it reads.
    child.stdin.on('error', () => {}).end(textOf(input))
  })
}

export const bash = (command, more = {}) => ({ event: 'tool.call', input: { tool: 'Bash', command }, ...more })
export const slash = (command, args?) => ({ event: 'command.run', input: { command, args } })
