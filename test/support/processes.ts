import { execFileSync } from 'node:child_process'

/** A zombie that waits for init to collect it does not count. */
export function isRunning(pid) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid).trim()], { encoding: 'utf8' }).includes('Z')
  } catch (error) {
    if (error.status !== 1) throw error
    return false
  }
}
