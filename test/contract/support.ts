import { checkAnswer, checkRewrite } from '../../runtime/contract/check.js'
import { ENGINE_ORIGIN } from '../../runtime/contract/rows/row.js'
import { eventRow, methodRow } from '../../runtime/contract/table.js'
import { LEAST_INPUTS } from './samples.js'

export const FACTS = { sessionId: 's1', cwd: '/project' }

export const callerWith = (more = {}) => ({ ...FACTS, plugin: 'mine', root: '/mine', within: [], calls: [], ...more })

/** The event as hooks see it when a host raises it with only `fields` and what it must say. */
export function raised(event, fields = {}) {
  const input = { ...LEAST_INPUTS[event], ...fields }
  return eventRow(event).fill?.(input, FACTS) ?? input
}

export const rewritten = (event, received, change) =>
  checkRewrite(eventRow(event), { ...received, ...change }, received)

export function answered(event, answer, more = {}, refusedFields = []) {
  const context = { input: raised(event), below: [], plugin: 'mine', tier: 'user', origin: ENGINE_ORIGIN, ...more }
  return checkAnswer(eventRow(event), answer, context, refusedFields)
}

export const packed = (method, ...args) => methodRow(method).pack(args, callerWith())

export function unpacked(method, args, result, { caller = callerWith(), invoke = undefined } = {}) {
  const row = methodRow(method)
  return row.unpack(result, { args, input: row.pack(args, caller), caller, invoke })
}
