import type { Fields, Origin } from '../contract/rows/row.js'
import type { ChainRun } from './chain-run.js'
import type { RaisedEvent, Link } from './link.js'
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
  const { links, event, trace } = dispatch
  for (let at = from; at < links.length; at++) {
    let link = links[at]!
    const beneath = (rewritten: Fields, way = chainRun): Promise<unknown> => runChain(dispatch, at + 1, rewritten, way)
    if ('run' in link) {
      if (link.event !== event || chainRun.bypassedBy(link.tier)) continue
      return await link.run(input, beneath, dispatch, chainRun)
    }

    while (link.successor) link = link.successor
    const hooks = link.hooksOn(event)
    if (hooks.length === 0) continue
    if (link.tier === 'user' && isManaged(dispatch.origin)) {
      traceLink(trace, link, 'skipped', 'a managed plugin raised this event')
      continue
    }
    const selection = select(dispatch, link, hooks, input)
    if (typeof selection === 'string') {
      traceLink(trace, link, 'unmatched', selection)
      continue
    }
    const bypassedBy = chainRun.bypassedBy(link.tier)
    if (bypassedBy !== undefined) {
      const reason = `bypassed by ${bypassedBy}`
      chainRun.steps.push({
        step: { plugin: link.name, tier: link.tier, outcome: 'skipped', reason, ms: 0, received: input },
      })
      traceLink(trace, link, 'skipped', reason)
      continue
    }
    const isListener = needsGrant(dispatch, link)
    // A stage shows what its parent holds, unless it is a call of its own, like the write beneath a rename.
    const guarded = dispatch.stageOf && !dispatch.row.isOp ? dispatch.stageOf : { event, input }
    if (isListener && !(await dispatch.setting.holds(link.name, guarded.event, guarded.input))) {
      traceLink(trace, link, 'skipped', 'it lacks the grant that this call needs')
      continue
    }

    const result = await new PluginTurn({ dispatch, link, input, chainRun, selection, isListener, beneath }).run()
    if (result !== PASS_ON) return result
  }
  return await reachCore(dispatch, input, chainRun)
}

/** What a person installs neither sees nor changes the calls of an organization's plugin. */
function isManaged({ tier }: Origin): boolean {
  return tier === 'prepend' || tier === 'append'
}

function needsGrant({ isGuarded, origin }: RaisedEvent, link: Link): boolean {
  return isGuarded && link.tier === 'user' && link.name !== origin.plugin
}

async function reachCore(dispatch: RaisedEvent, input: Fields, chainRun: ChainRun): Promise<unknown> {
  chainRun.cancel.throwIfCancelled()
  const step = chainRun.recordCore(input)
  if (dispatch.trace) dispatch.trace.coreRuns += 1
  step.returned = await dispatch.core(input, chainRun, dispatch)
  step.outcome = 'returned'
  return step.returned
}
