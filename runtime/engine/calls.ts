import { messageOf } from '../base/errors.js'
import { Abandoned, Cancel } from '../base/cancel.js'
import type { Frame } from '../chain/frame.js'
import type { Cause } from '../chain/link.js'
import type { RootCall } from '../chain/root-call.js'
import { DEEPEST_CAUSE } from '../contract/rows/limits.js'
import { type Caller, type Fields, type MethodRow, Refusal } from '../contract/rows/row.js'
import { eventRow, methodRow } from '../contract/table.js'
import type { CallRequest } from '../wire/guest-messages.js'
import type { Emit } from '../base/ops.js'
import type { Incoming } from '../wire/peer.js'
import type { LoadedMod } from './loaded-mod.js'

/** One call of a method of `$`, from one place in a plugin's code. */
class MethodCall {
  readonly #plugin: LoadedMod
  readonly #frame: Frame | undefined
  readonly #cause: Cause
  readonly root: RootCall

  constructor(plugin: LoadedMod, { frame: id, hook }: CallRequest) {
    const frame = (this.#frame = plugin.sandbox!.frame(id))
    const dispatch = frame?.dispatch
    this.#plugin = plugin
    this.#cause = { link: plugin, hook, dispatch, depth: (dispatch?.cause?.depth ?? 0) + 1 }
    this.root = dispatch && !dispatch.root.cancel.reason ? dispatch.root : plugin.backgroundRoot
  }

  /** A call that its hook waits for pauses that hook's budget, and ends with its abort. */
  async awaited(method: string, row: MethodRow, args: unknown[], request: Incoming): Promise<unknown> {
    const frame = this.#frame
    const { cancel, emit } = request
    if (!frame || frame.cancel.reason || row.outlivesHook) return this.raise(method, row, args, cancel, emit)
    // An abandoned hook may finish what it was doing. Its streams have lost their reader, though.
    const outlasts = !emit && this.#plugin.engine.profile.worksBetweenEvents
    const stop = (reason: Error): void => cancel.cancel(reason)
    const abort = (reason: Error): void =>
      outlasts && reason instanceof Abandoned ? this.root.cancel.listen(stop) : stop(reason)
    frame.cancel.listen(abort)
    try {
      if (row.spendsBudget) return await this.raise(method, row, args, cancel, emit)
      return await frame.paused((metered) => this.raise(method, row, args, cancel, metered), emit)
    } finally {
      frame.cancel.unlisten(abort)
      this.root.cancel.unlisten(stop)
    }
  }

  async raise(method: string, row: MethodRow, args: unknown[], cancel: Cancel, emit?: Emit): Promise<unknown> {
    const { engine, name, origin } = this.#plugin
    const event = row.event ?? method
    const refusal = (reason: string): Refusal => new Refusal(`${name}: $.${method}: ${reason}`)
    const caller = this.#caller()
    let input: Fields
    try {
      input = row.pack(args, caller)
    } catch (error) {
      throw refusal(messageOf(error))
    }
    if (event === 'ui.log' && !admitsLine(this.#plugin, this.root, input.text)) return undefined
    if (this.#cause.depth > DEEPEST_CAUSE) throw refusal(`calls nest more than ${DEEPEST_CAUSE} deep`)
    this.root.countChain(name)

    let hasEmitted = false
    const relay: Emit = async (given) => {
      const chunk = row.chunkFor ? row.chunkFor(given as Fields, args) : given
      hasEmitted = true
      if (chunk !== undefined || !row.chunkFor) await emit!(chunk)
    }
    const options = {
      root: this.root,
      origin,
      cause: this.#cause,
      cancel,
      emit: emit && relay,
      method,
      traces: this.#frame?.scope?.trace?.calls,
    }
    const result = (await engine.raise(event, input, options)) as Fields
    const isOp = eventRow(event)?.isOp ?? !eventRow(event)
    if (isOp && result.deny !== undefined) throw refusal(String(result.deny))
    if (emit && !hasEmitted) for (const chunk of row.chunksOf?.(result, args) ?? []) await emit(chunk)
    if (!row.unpack) return isOp ? result.value : result
    const invoke = (other: string, ...given: unknown[]): Promise<unknown> =>
      this.raise(other, methodRow(other)!, given, cancel)
    return row.unpack(result, { args, input, caller, invoke })
  }

  #caller(): Caller {
    const { engine, name, source, timeAndChance } = this.#plugin
    const within: string[] = []
    for (let above = this.#cause.dispatch; above; above = above.cause?.dispatch) {
      within.push(above.event)
      if (above.stageOf) within.push(above.stageOf.event)
    }
    return {
      plugin: name,
      pluginId: source.id,
      tier: source.tier,
      root: source.root,
      within,
      timeAndChance,
      calls: source.graph.footprint.uses.calls,
      ...engine.facts,
    }
  }
}

function rowOf({ engine, name, source }: LoadedMod, { method, hadFunctions }: CallRequest): MethodRow {
  const refuse = (reason: string): never => {
    throw new Refusal(`${name}: $.${method}: ${reason}`)
  }
  const allowed = engine.profile.methods ?? source.graph.footprint.uses.calls
  if (!allowed.includes(method)) refuse('its hooks module does not call it')
  const remover = engine.nouns.removerOf(method)
  if (remover !== undefined) refuse(`removed by plugin ${remover}`)
  const row = methodRow(method)
  if (!row && hadFunctions) refuse('its input holds a function, which is not plain data')
  return row ?? engine.nouns.methodRow(method) ?? refuse('no loaded plugin provides it')
}

export function callMethod(plugin: LoadedMod, call: CallRequest, request: Incoming): unknown {
  const { method, args } = call
  const sandbox = plugin.sandbox!
  const site = new MethodCall(plugin, call)
  if (request.isNotice) {
    const raising = sandbox.counted(async () => site.raise(method, rowOf(plugin, call), args, new Cancel()))
    return site.root.track(
      raising.then(undefined, (error) => reportDropped(plugin, method, error, site.root)) as Promise<void>,
    )
  }
  const row = rowOf(plugin, call)
  if (call.isAborted) return row.aborted ?? Promise.reject(new Abandoned())
  const raising = sandbox.counted(() => site.awaited(method, row, args, request))
  return row.aborted === undefined
    ? raising
    : raising.catch((error) => (request.cancel.reason ? row.aborted : Promise.reject(error)))
}

export function reportDropped(plugin: LoadedMod, method: string, error: unknown, root = plugin.backgroundRoot): void {
  const message = plugin.engine.excerpt(`$.${method} dropped: ${messageOf(error)}`)
  if (admitsLine(plugin, root, message)) plugin.engine.report({ plugin: plugin.name, kind: 'dropped', message })
}

/** Whether a line fits the limits on logs. Only the first line past a call's allowance is reported. */
export function admitsLine({ engine, name }: LoadedMod, root: RootCall, text: unknown): boolean {
  const { logLineChars, logCharsPerCall } = engine.limits
  if (typeof text !== 'string' || text.length > logLineChars || root.logChars > logCharsPerCall) return false
  if ((root.logChars += text.length + 1) <= logCharsPerCall) return true
  engine.report({
    plugin: name,
    kind: 'limit',
    message: `logs past limits.logCharsPerCall (${logCharsPerCall}) are dropped`,
  })
  return false
}
