import { type Context, createContext, Script } from 'node:vm'

const TRIES = 3
let tester: { script: Script; context: Context } | undefined

/**
 * Tests a regular expression that somebody else wrote, and gives `undefined` if it takes too long. A script's
 * timeout is the one thing that interrupts V8 while it backtracks.
 */
export function testWithin(pattern: RegExp, text: string, limitMs: number): boolean | undefined {
  tester ??= { script: new Script('pattern.test(text)'), context: createContext() }
  Object.assign(tester.context, { pattern, text })
  for (let tries = 0; tries < TRIES; tries++) {
    const before = process.cpuUsage()
    try {
      return tester.script.runInContext(tester.context, { timeout: Math.ceil(limitMs) }) as boolean
    } catch {
      // The timeout is wall time. If the process hardly ran, the machine was busy and the pattern is not to blame.
      if (process.cpuUsage(before).user / 1000 > limitMs / 2) break
    }
  }
  return undefined
}

/** Whether the whole text fits a pattern in which `*` is any run of characters. It never backtracks. */
export function fitsWildcard(pattern: string, text: string): boolean {
  const [head = '', ...parts] = pattern.split('*')
  const tail = parts.pop()
  if (tail === undefined) return pattern === text
  if (!text.startsWith(head)) return false
  let at = head.length
  for (const part of parts) {
    const found = text.indexOf(part, at)
    if (found < 0) return false
    at = found + part.length
  }
  return text.length - tail.length >= at && text.endsWith(tail)
}
