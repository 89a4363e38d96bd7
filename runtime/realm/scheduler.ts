import { createContext, Script } from 'node:vm'
import { enterGuestCode, leaveGuestCode } from '../chain/clock.js'

/** How long realms may keep the thread before its ports and timers get a turn. */
export const QUANTUM_MS = 5

export interface Runnable {
  /** Set on a shared worker: the time after which even a built-in that polls no interrupts is cut off. */
  readonly cutOffMs: number | undefined
  /** Runs guest code, and touches nothing outside its realm. */
  runSlice(): void
  /** Hands on what the slice sent. */
  flush(): void
  /** The slice was cut off at an arbitrary point. */
  onCutOff(): void
}

const ready = new Set<Runnable>()
let isDue = false
let turnEndsAt: number | undefined

export function schedule(realm: Runnable): void {
  ready.add(realm)
  if (isDue) return
  isDue = true
  // Entering under a timeout is costly, so a shared worker gathers all that has arrived and enters once.
  if (realm.cutOffMs === undefined) void Promise.resolve().then(runReady)
  else setImmediate(runReady)
}

/** Resolves when no realm of this thread has work, and no promise job is left that could give it some. */
export async function allQuiet(): Promise<void> {
  do await new Promise(setImmediate)
  while (isDue)
}

/** Hops between realms are microtasks, which would otherwise keep an abort from ever being read. */
function turnEnd(now: number): number {
  if (turnEndsAt === undefined) {
    turnEndsAt = now + QUANTUM_MS
    setImmediate(() => (turnEndsAt = undefined))
  }
  return turnEndsAt
}

function runReady(): void {
  const now = performance.now()
  const until = turnEnd(now)
  if (now > until) return void setImmediate(runReady)

  const [first] = ready
  const ran: Runnable[] = []
  const runBatch = (): void => {
    for (const realm of ready) {
      // One timeout covers the batch, and must not be another session's.
      if (realm.cutOffMs !== first?.cutOffMs) return
      ready.delete(realm)
      ran.push(realm)
      realm.runSlice()
      if (ready.size === 0 || performance.now() > until) return
    }
  }
  enterGuestCode(now)
  const isWhole = first?.cutOffMs === undefined ? (runBatch(), true) : withTimeout(runBatch, first.cutOffMs)
  if (!isWhole) ran.pop()?.onCutOff()

  isDue = false
  for (const realm of ran) realm.flush()
  // Handing on a flood of messages takes long too, and is no more a neighbour's time than the code that sent them.
  leaveGuestCode(performance.now())
  const [next] = ready
  if (next) schedule(next)
}

let guard: { script: Script; context: { run?: () => void } } | undefined

/** The timeout of `node:vm` is the only way to stop WebAssembly that leaves the worker, and its other realms, alive. */
function withTimeout(run: () => void, timeout: number): boolean {
  guard ??= { script: new Script('run()'), context: createContext({}) }
  guard.context.run = run
  try {
    guard.script.runInContext(guard.context, { timeout: Math.ceil(timeout) })
    return true
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return false
    throw error
  } finally {
    guard.context.run = undefined
  }
}
