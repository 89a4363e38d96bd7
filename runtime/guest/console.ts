import { tell } from './asks.js'
import { current } from './frames.js'
import { host } from './host.js'

type Format = (args: unknown[]) => string

const METHODS = ['log', 'info', 'warn', 'error', 'debug', 'trace', 'dir', 'table']

export function installConsole(): void {
  let format: Format | undefined
  const write = (...args: unknown[]): void => {
    const isPlainText = args.length === 1 && typeof args[0] === 'string'
    const text = isPlainText ? String(args[0]) : (format ??= (host.load('console-format') as () => Format)())(args)
    try {
      tell('console', { frame: current.id, text })
    } catch {
      // A line that is too long to send is dropped like any other that is too long.
    }
  }
  const assert = (condition: unknown, ...args: unknown[]): void =>
    condition ? undefined : write('Assertion failed:', ...args)
  const members = { ...Object.fromEntries(METHODS.map((name) => [name, write])), assert }
  Object.assign(globalThis, { console: Object.freeze(members) })
}
