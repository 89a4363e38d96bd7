import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll } from 'vitest'

/** Guest code whose worker never comes back, in a file that has called `letWorkersHang`. */
export const HANGS_WORKER = `atob('hang')`

/** Nothing that a mod can do is known to hang a worker, so this gives the file's workers a bridge with that fault. */
export function letWorkersHang() {
  const preload = fileURLToPath(new URL('./hanging-bridge.cjs', import.meta.url))
  const before = process.env.NODE_OPTIONS
  beforeAll(() => void (process.env.NODE_OPTIONS = `${before ?? ''} --require ${JSON.stringify(preload)}`))
  afterAll(() => void (process.env.NODE_OPTIONS = before ?? ''))
}
