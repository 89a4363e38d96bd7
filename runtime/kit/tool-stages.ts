import { isRecord } from '../base/equal.js'
import type { ChainRun } from '../chain/chain-run.js'
import type { RaisedEvent, InternalLink } from '../chain/link.js'
import { CALL_IDENTITY } from '../contract/nouns/tool.js'
import type { Fields } from '../contract/rows/row.js'
import { eventRow } from '../contract/table.js'
import type { Engine } from '../engine/engine.js'

const STAGES = ['classic.PreToolUse', 'tool.check', 'tool.run']

function split(call: Fields): [identity: Fields, args: Fields] {
  const entries = Object.entries(call)
  const part = (isIdentity: boolean): Fields =>
    Object.fromEntries(entries.filter(([key]) => CALL_IDENTITY.includes(key) === isIdentity))
  return [part(true), part(false)]
}

/** A real tool's answer has a flag only when it is true, and an error is never read-only. */
function asFromTool(answer: unknown): unknown {
  if (!isRecord(answer)) return answer
  if (!('isError' in answer) && !('isReadOnly' in answer)) return answer
  const { isError, isReadOnly, ...rest } = answer
  return isError ? { ...rest, isError } : { ...rest, ...(isReadOnly === true && { isReadOnly }) }
}

/** Under test, the stages of a tool call lie between the plugins and the stub, which plays the tool. */
export function toolStages(engine: Engine): InternalLink {
  let lastRef = 0
  const refused = (text: string): Fields => ({ ref: ++lastRef, isError: true, text, result: `Error: ${text}` })

  async function run(
    given: Fields,
    proceed: (input: Fields) => Promise<unknown>,
    dispatch: RaisedEvent,
    { cancel }: ChainRun,
  ): Promise<unknown> {
    const { root, origin, cause } = dispatch
    const stage = async (
      event: string,
      input: Fields,
      core: (input: Fields) => unknown,
      authorship?: RaisedEvent['authorship'],
    ): Promise<Fields> =>
      (await engine.raise(event, input, { root, origin, cause, cancel, core, authorship })) as Fields

    const before = await stage('classic.PreToolUse', given, () => ({}))
    if (before.deny !== undefined) return refused(String(before.deny))
    const [identity, written] = split(given)
    const input = (before.updatedInput as Fields | undefined) ?? written
    const { tool, tool_use_id, agentId } = identity

    const by: { plugin?: string } = {}
    const question = { tool, input, tool_use_id, ...(agentId !== undefined && { agentId }) }
    const beneath = before.ask === undefined ? { decision: 'allow' } : { decision: 'ask', reason: before.ask }
    const { decision, reason } = await stage('tool.check', question, () => beneath, by)
    const because = reason === undefined ? '' : `: ${String(reason)}`
    if (decision === 'deny') return refused(`Permission to use ${String(tool)} denied by plugin ${by.plugin}${because}`)

    let call = before.updatedInput ? { ...input, ...identity } : given
    if (decision === 'ask') {
      const event = 'classic.PermissionRequest'
      const request = eventRow(event)!.fill!({ tool_name: tool, tool_input: input }, engine.facts)
      const answer = (await stage(event, request, () => ({}))).decision as Fields | undefined
      if (answer?.behavior !== 'allow')
        return refused(String(answer?.message ?? `Permission to use ${String(tool)} was not given${because}`))
      if (answer.updatedInput) call = { ...(answer.updatedInput as Fields), ...identity }
    }
    return stage('tool.run', call, proceed)
  }

  const isHeard = (event: string): boolean => engine.plugins.some((plugin) => plugin.hooksOn(event).length > 0)
  return {
    tier: 'builtin',
    event: 'tool.call',
    run(input, proceed, dispatch, chainRun) {
      const tool = (call: Fields): Promise<unknown> => proceed(call).then(asFromTool)
      return STAGES.some(isHeard) ? run(input, tool, dispatch, chainRun) : tool(input)
    },
  }
}
