import { ChainRun, type Step, TOP } from '../chain/chain-run.js'
import type { InternalLink, Link, RaisedEvent } from '../chain/link.js'
import { PASS_ON } from '../chain/plugin-turn.js'
import { runChain, takeTurn } from '../chain/run-chain.js'
import type { Fields } from '../contract/rows/row.js'
import type { GuardNotice } from '../wire/session-messages.js'

export type EarlyStarts = Map<Link, (mayWait: boolean) => Promise<unknown> | undefined>

const FAILED: readonly Step['outcome'][] = ['skipped', 'kept', 'expired']

/**
 * Runs `session.start`, where a guard reads its rules. One that fails there is taken out of service. One that a plugin
 * above it left out, or did not wait for, is started by itself afterwards. Until a guard's turn comes, `early` holds a
 * function that starts it by itself, for the plugin above it that calls a tool while it starts.
 */
export async function startGuards(
  dispatch: RaisedEvent,
  input: Fields,
  chainRun: ChainRun,
  notify: (notice: GuardNotice) => void,
  early: EarlyStarts,
): Promise<unknown> {
  const { event, row } = dispatch
  const waiting = new Set<InternalLink>()

  function startAlone(links: InternalLink[]): Promise<unknown> {
    const alone = { ...dispatch, links, core: (reached: Fields): unknown => row.neutral!(reached) }
    return runChain(alone, 0, input, new ChainRun(chainRun.cancel, TOP, undefined))
  }

  function watched(guard: Link): InternalLink {
    let startedEarly: Promise<unknown> | undefined
    const link: InternalLink = {
      tier: 'core',
      event,
      async run(given, beneath, raised, run) {
        if (startedEarly) return startedEarly.then(() => beneath(given))
        early.delete(guard)
        const answer = await takeTurn(raised, guard, input, run, beneath)
        run.cancel.throwIfCancelled()
        const step = run.steps.findLast((entry) => entry.step.plugin === guard.name)?.step
        // A step with a reason is a managed plugin's jump over the guard.
        const hasFailed = step !== undefined && step.reason === undefined && FAILED.includes(step.outcome)
        waiting.delete(link)
        guard.endStart(hasFailed)
        const message = 'Its session.start failed, so it refuses all that it hooks until it is reloaded.'
        if (hasFailed) notify({ code: 'GUARD_UNAVAILABLE', plugin: guard.name, message })
        return answer === PASS_ON ? beneath(given) : answer
      },
    }
    waiting.add(link)
    early.set(guard, () => {
      const starting = (startedEarly ??= startAlone([link]))
      early.set(guard, (mayWait) => (mayWait ? starting : undefined))
      return starting
    })
    return link
  }

  const links = dispatch.links.map((link) => ('run' in link || !link.failClosed ? link : watched(link)))
  try {
    const answer = await runChain({ ...dispatch, links }, 0, input, chainRun)
    if (waiting.size > 0) await startAlone([...waiting])
    return answer
  } finally {
    for (const link of dispatch.links) if (!('run' in link)) early.delete(link)
  }
}
