import type { GlobalsHost } from '../globals/host.js'

export default (host: GlobalsHost): object => {
  const clock = (): number => host.bridge('clock.monotonic') as number
  const start = clock()
  return { performance: { timeOrigin: Date.now(), now: (): number => clock() - start } }
}
