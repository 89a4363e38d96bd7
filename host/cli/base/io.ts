import type { Readable } from 'node:stream'
import type { Terminal } from '../../terminal/terminal.js'

/** A command's streams and signals. The working folder and the environment are those of the process. */
export interface Io {
  stdin: Readable & { isTTY?: boolean }
  stdout: Terminal
  stderr: Terminal
  /**
   * Resolves to the first signal that asks the command to stop, after which it should tidy up and return.
   * A command that starts programs must call this: they run in groups of their own, which the signal does not reach.
   * With `onHangUp`, SIGHUP calls that instead, as it does in a server that reads its files again.
   */
  stopSignal(onHangUp?: () => void): Promise<NodeJS.Signals>
  /** Starts a worker ahead of need. Only a process that ends with its command has this. */
  startWorker?(): Promise<void>
}

/** What the file of a command exports, as `command`. */
export interface Command {
  /** The lines that `--help` shows beneath the usage. */
  help: readonly string[]
  /** Resolves to the exit status. What it throws is shown as an error. */
  run(args: string[], io: Io): Promise<number>
}
