import type { Fields, Origin } from '../contract/rows/row.js'
import type { ChainRun } from './chain-run.js'
import type { Beneath, Link, RaisedEvent } from './link.js'
import { select } from './selection.js'
import { traceLink } from './tracing.js'
import { PASS_ON, PluginTurn } from './plugin-turn.js'

/** Runs the links from `from` on, and the core if none of them answers. */
export async function runChain(
  dispatch: RaisedEvent,
  from: number,
  input: Fields,
  chainRun: ChainRun,
): Promise<unknown> {
  const { links, event } = dispatch
  for (let at = from; at < links.length; at++) {
    const link = links[at]!
    const beneath: Beneath = (rewritten, way = chainRun) => runChain(dispatch, at + 1, rewritten, way)
    if ('run' in link) {
      if (link.event !== event || chainRun.bypassedBy(link.tier)) continue
      return await link.run(input, beneath, dispatch, chainRun)
    }
    const turn = takeTurn(dispatch, link, input, chainRun, beneath)
    const result = turn === PASS_ON ? turn : await turn
    if (result !== PASS_ON) return result
  }
  return await reachCore(dispatch, input, chainRun)
}

/** One plugin's answer, or `PASS_ON` if it does not hear the event or has none. */
export function takeTurn(
  dispatch: RaisedEvent,
  link: Link,
  input: Fields,
  chainRun: ChainRun,
  beneath: Beneath,
): typeof PASS_ON | Promise<unknown> {
  if (link.successor) return takeTurn(dispatch, link.successor, input, chainRun, beneath)
  const { event, trace } = dispatch
  const passOn = (outcome: 'skipped' | 'unmatched', reason: string): typeof PASS_ON => {
    traceLink(trace, link, outcome, reason)
    return PASS_ON
  }
  const hooks = link.hooksOn(event)
  if (hooks.length === 0) return PASS_ON
  if (link.tier === 'user' && isManaged(dispatch.origin)) return passOn('skipped', 'a managed plugin raised this event')
  const selection = select(dispatch, link, hooks, input)
  if (typeof selection === 'string') return passOn('unmatched', selection)
  const bypassedBy = chainRun.bypassedBy(link.tier)
  if (bypassedBy !== undefined) {
    const reason = `bypassed by ${bypassedBy}`
    chainRun.steps.push({
      step: { plugin: link.name, tier: link.tier, outcome: 'skipped', reason, ms: 0, received: input },
    })
    return passOn('skipped', reason)
  }
  const isListener = needsGrant(dispatch, link)
  const run = (): Promise<unknown> =>
    new PluginTurn({ dispatch, link, input, chainRun, selection, isListener, beneath }).run()
  if (!isListener) return run()
  // A stage shows what its parent holds, unless it is a call of its own, like the write beneath a rename.
  const needed = dispatch.stageOf && !dispatch.row.isOp ? dispatch.stageOf : { event, input }
  return dispatch.setting
    .holds(link.name, needed.event, needed.input)
    .then((holds) => (holds ? run() : passOn('skipped', 'it lacks the grant that this call needs')))
}

/** What a person installs neither sees nor changes the calls of an organization's plugin. */
function isManaged({ tier }: Origin): boolean {
  return tier === 'prepend' || tier === 'append'
}

function needsGrant({ needsGrantToHear, origin }: RaisedEvent, link: Link): boolean {
  return needsGrantToHear && link.tier === 'user' && link.name !== origin.plugin
}

async function reachCore(dispatch: RaisedEvent, input: Fields, chainRun: ChainRun): Promise<unknown> {
  chainRun.cancel.throwIfCancelled()
  const step = chainRun.recordCore(input)
  if (dispatch.trace) dispatch.trace.coreRuns += 1
  step.returned = await dispatch.core(input, chainRun, dispatch)
  step.outcome = 'returned'
  return step.returned
}
