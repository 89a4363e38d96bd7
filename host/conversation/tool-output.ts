import { defined, toJson } from '../../runtime/base/data.js'
import { isRecord } from '../../runtime/base/equal.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { renderResult } from '../../runtime/contract/tool-results/render.js'
import type { ContentBlock } from '../../runtime/contract/tool-results/rules.js'
import type { ToolOutput } from '../gate/types.js'
import type { AgentOutput, ClaudeCall } from './types.js'

export type ClaudeOutput = ToolOutput & { blocks?: ContentBlock[] | undefined }

const linesOf = (text: unknown): string[] => String(text ?? '').split('\n')

/** Claude Code's results, as far as a call and its text tell. The conversation reads no file to learn more. */
const RESULTS = new Map<string, (text: string, input: Fields) => unknown>([
  [
    'Bash',
    (text) => ({
      stdout: text.replace(/\n$/, ''),
      stderr: '',
      interrupted: false,
      isImage: false,
      noOutputExpected: false,
    }),
  ],
  [
    'Read',
    (content, { file_path: filePath, offset }) => {
      const startLine = typeof offset === 'number' && offset > 0 ? offset : 1
      const numLines = content === '' ? 0 : linesOf(content).length
      return { type: 'text', file: { filePath, content, numLines, startLine, totalLines: startLine - 1 + numLines } }
    },
  ],
  [
    'Write',
    (_, { file_path: filePath, content }) => ({
      type: 'create',
      filePath,
      content,
      structuredPatch: [],
      originalFile: null,
      userModified: false,
    }),
  ],
  [
    'Edit',
    (_, { file_path: filePath, old_string: oldString, new_string: newString, replace_all: replaceAll }) => {
      const [removed, added] = [linesOf(oldString), linesOf(newString)]
      const lines = [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)]
      return {
        filePath,
        oldString,
        newString,
        originalFile: '',
        structuredPatch: [{ oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines }],
        userModified: false,
        replaceAll: replaceAll === true,
      }
    },
  ],
  ['Grep', (content) => ({ mode: 'content', filenames: [], numFiles: 0, content, numLines: linesOf(content).length })],
  [
    'Glob',
    (text) => {
      const filenames = linesOf(text).filter(Boolean)
      return { filenames, numFiles: filenames.length, durationMs: 0, truncated: false }
    },
  ],
  [
    'WebFetch',
    (result, { url = '' }) => ({
      bytes: Buffer.byteLength(result),
      code: 200,
      codeText: 'OK',
      result,
      durationMs: 0,
      url,
    }),
  ],
  [
    'Agent',
    (text, { prompt }) => ({ status: 'completed', agentId: 'agent', prompt, content: [{ type: 'text', text }] }),
  ],
])

/** The tools whose results are made from their arguments alone. */
const TEXTLESS = new Set(['Write', 'Edit'])

/** What the model reads of such a result once a mod has given it anew. It tells nothing of the output. */
export function confirmationOf({ tool, input }: ClaudeCall): string | undefined {
  const rendered = TEXTLESS.has(tool) ? renderResult(tool, RESULTS.get(tool)!('', input)) : undefined
  return rendered && 'text' in rendered ? rendered.text : undefined
}

/** The model reads the blocks, so mods are shown every word in them too. */
function wholeTextOf({ text, blocks }: AgentOutput): string {
  if (!blocks) return text
  const further = blocks.map(wordsOf).filter((words) => !text.includes(words))
  return [text, ...further].filter(Boolean).join('\n')
}

function wordsOf(block: ContentBlock): string {
  if (block.type === 'text') return String(block.text)
  return block.type === 'image' || (isRecord(block.source) && block.source.type === 'base64') ? '' : toJson(block)
}

/** What a tool of the agent gave, as Claude Code's tool would have given it. */
export function claudeOutputOf({ tool, input }: ClaudeCall, output: AgentOutput, hasGuards: boolean): ClaudeOutput {
  const { exitCode = 0, blocks } = output
  const text = wholeTextOf(output)
  if (output.isError || exitCode !== 0) {
    const message = exitCode === 0 ? text : `Exit code ${exitCode}\n${text}`.trimEnd()
    return { result: message, text: message, isError: true }
  }
  const asBlocks = blocks ?? (tool.startsWith('mcp__') ? [{ type: 'text', text }] : undefined)
  const result = output.result ?? RESULTS.get(tool)?.(text, input) ?? asBlocks ?? text
  // The model reads the text, which may quote a file, and a guard on PostToolUse is shown only the result.
  const carriesText = hasGuards && TEXTLESS.has(tool) && isRecord(result)
  return defined({ result: carriesText ? { ...result, agentText: text } : result, text, blocks })
}
