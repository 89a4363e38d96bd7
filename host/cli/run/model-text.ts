import { orNoOutput, renderResult, withErrorTags } from '../../../runtime/contract/tool-results/render.js'
import { type ContentBlock, textOfBlocks } from '../../../runtime/contract/tool-results/rules.js'
import type { ReadResult } from '../../conversation/state.js'
import type { ToolOutcome } from '../../gate/types.js'

/**
 * What the model would read of a call, by Claude Code's rules. The harness has the gate take results as they come, so
 * that it can show the chain's own answer beside this.
 */
export function readResultOf(
  tool: string,
  { status, text, answer, output, content, attempts }: ToolOutcome,
): ReadResult {
  if ('deny' in answer) {
    const isFromStage = attempts.some(({ reason, stage }) => reason === text && stage !== 'tool.run')
    // After a run that failed, Claude Code gives the reason alone.
    const hasFailed = !attempts.some((attempt) => attempt.output && !attempt.output.isError)
    const reason = hasFailed ? text.replace(`${tool} ran, and a plugin withheld its result: `, '') : text
    return { text: isFromStage ? text : withErrorTags(reason), isError: true }
  }
  const blocks = content as ContentBlock[] | undefined
  if (blocks) return { text: textOfBlocks(blocks), blocks, isError: false }
  const isError = status !== 'ok'
  if (output && (isError || output.text !== undefined))
    return { text: isError ? text : orNoOutput(tool, text), isError }
  const rendered = renderResult(tool, answer.result)
  if ('misfit' in rendered) {
    // The file's own result stands for the tool, and need not have its shape.
    if (output) return { text: orNoOutput(tool, answer.result === null ? '' : text), isError }
    return { text: withErrorTags(rendered.misfit), isError: true }
  }
  const shown = output && answer.result === null ? '' : rendered.text
  return {
    text: rendered.blocks ? shown : orNoOutput(tool, shown),
    blocks: rendered.blocks,
    isError: rendered.isError === true,
  }
}
