import { messageOf, ModError } from '../base/errors.js'
import { Frame, HookFailure } from '../chain/frame.js'
import type { LoadedMod } from '../engine/loaded-mod.js'
import type { TestError, TestOutcome } from '../wire/test-messages.js'
import { comesToRest } from './rest.js'
import type { TestWorld } from './world.js'

/** What a test left running may still fail. It may also never end, so the wait is short. */
const LAST_TURN_MS = 20
/** After a timeout, realms that do not come to rest within this time are in a loop. */
const REST_MS = 200
/** A timer may fire this much early by `performance.now()`. */
const TIMER_SLACK_MS = 2

/** Runs the body of one test. Rejects only if the file's realm is lost. */
export async function verdictOn(
  world: TestWorld,
  index: number,
  timeoutMs: number,
): Promise<Pick<TestOutcome, 'error' | 'isSpent'>> {
  const frame = new Frame(timeoutMs)
  // `startClock` times the test's waits. This budget counts only running code, and so interrupts a busy loop.
  frame.budget.hold()
  const stopClock = startClock(world, timeoutMs, () => frame.expire())
  const error = await world.stubs
    .ask('runTest', index, frame)
    .then(
      () => undefined,
      (thrown) => {
        if (!(thrown instanceof ModError) || frame.budget.remainingMs > 0) return errorOf(world, thrown)
        const message = `timed out after ${timeoutMs} ms\n\nthe test file was stuck, and ${thrown.message}`
        throw new ModError('REALM_LOST', { message })
      },
    )
    .finally(stopClock)
  const wasInterrupted = frame.budget.remainingMs === 0
  if (!wasInterrupted && performance.now() < world.endsAt - TIMER_SLACK_MS) {
    await comesToRest(LAST_TURN_MS)
    return { error }
  }

  const spinner = await stopSpinner(world)
  const culprit = wasInterrupted || spinner === world.stubs ? 'the test' : spinner?.name
  const why = culprit === undefined ? '' : `\n\n${culprit} was in a busy loop, and was interrupted`
  return {
    error: { ...error, name: 'Error', message: `timed out after ${timeoutMs} ms${why}` },
    isSpent: spinner === world.stubs,
  }
}

function errorOf({ stubs }: TestWorld, thrown: Error): TestError {
  if (thrown instanceof ModError) throw thrown
  return {
    name: thrown instanceof HookFailure ? 'Error' : thrown.name,
    message: messageOf(thrown),
    ...stubs.locate(thrown),
  }
}

/** The clock stands still while the host compiles, or a cold cache would change verdicts. Returns how to stop it. */
function startClock(world: TestWorld, timeoutMs: number, onTimeout: () => void): () => void {
  let timer: NodeJS.Timeout | undefined
  let isStopped = false
  const expire = (): void => {
    world.endsAt = Math.min(world.endsAt, performance.now())
    onTimeout()
  }
  const runFor = (ms: number): void => {
    world.endsAt = performance.now() + ms
    if (!isStopped) timer = setTimeout(expire, ms)
  }
  world.untimed = (work) => {
    const leftMs = Math.max(world.endsAt - performance.now(), 0)
    clearTimeout(timer)
    world.endsAt = Infinity
    return work.finally(() => runFor(leftMs))
  }
  runFor(timeoutMs)
  return () => {
    isStopped = true
    clearTimeout(timer)
  }
}

/** An endless chain of promises outlives its call. Whose it is shows when realms are closed one by one. */
async function stopSpinner({ engine, stubs }: TestWorld): Promise<LoadedMod | undefined> {
  if (await comesToRest(REST_MS)) return undefined
  for (const plugin of engine.plugins.filter((other) => other !== stubs)) {
    plugin.sandbox?.close(new Error('the test has timed out'))
    if (await comesToRest(REST_MS)) return plugin
  }
  return stubs
}
