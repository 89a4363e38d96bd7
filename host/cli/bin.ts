// The entry of dist/cli.bundle. dist/cli.cjs calls `start`; tests call `main` with streams of their own.
import type { Io } from './base/io.js'
import { main } from './main.js'
import { Terminal } from '../terminal/terminal.js'

export { main, Terminal }
/** The bundle's own copy of the library. A host that stays open keeps its compiler warm from one `main` to the next. */
export const loadLibrary = (): Promise<typeof import('../index.js')> => import('../index.js')

/** Ctrl+C, `kill`, a terminal that closes, and Ctrl+\. */
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const
/** The reader has had enough, as `head` does, or the terminal has closed. */
const READER_GONE = ['EPIPE', 'EIO']

/** Runs the command line of this process. */
export async function start(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) {
    // Output that nobody reads must not cut a session short of its `session.end`.
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (!READER_GONE.includes(error.code ?? '')) throw error
    })
  }
  let stop: Promise<NodeJS.Signals> | undefined
  const io: Io = {
    // Node opens standard input on first use.
    get stdin() {
      return process.stdin
    },
    stdout: new Terminal(process.stdout),
    stderr: new Terminal(process.stderr),
    stopSignal: (onHangUp) => (stop ??= firstStopSignal(onHangUp)),
    startWorker: async () => (await import('../pool/worker-pool.js')).startThreadEarly(),
  }
  process.exitCode = await main(process.argv.slice(2), io)
}

/** A second signal ends the process at once, and so does SIGQUIT. */
function firstStopSignal(onHangUp: (() => void) | undefined): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    let isStopping = false
    for (const signal of STOP_SIGNALS) {
      process.on(signal, () => {
        if (signal === 'SIGHUP' && onHangUp) return onHangUp()
        if (isStopping || signal === 'SIGQUIT') dieOf(signal)
        isStopping = true
        resolve(signal)
      })
    }
  })
}

/** A signal's own way of ending skips the `exit` listeners, which kill the programs that hooks and mods started. */
function dieOf(signal: NodeJS.Signals): never {
  process.on('exit', () => process.removeAllListeners(signal).kill(process.pid, signal))
  process.exit()
}
